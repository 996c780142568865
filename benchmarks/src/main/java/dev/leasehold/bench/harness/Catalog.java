package dev.leasehold.bench.harness;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Every row, in named groups. */
public final class Catalog {
    private static final String ALL = "all";

    private final Map<String, List<Row>> groups = new LinkedHashMap<>();

    /** Registers rows, which {@code -Drows} can then select by id or together as {@code group}. */
    public Catalog add(String group, List<Row> rows) {
        for (Row row : rows) {
            if (rows().anyMatch(known -> known.id().equalsIgnoreCase(row.id()))) {
                throw new IllegalArgumentException("Row " + row.id() + " is registered twice");
            }
        }
        groups.put(group, rows);
        return this;
    }

    /** Returns the rows that the names stand for, by group and in the catalog's order. */
    Map<String, List<Row>> select(List<String> names) {
        for (String name : names) {
            if (groups.entrySet().stream()
                    .noneMatch(group -> group.getValue().stream().anyMatch(row -> means(name, group.getKey(), row)))) {
                throw new IllegalArgumentException("Unknown row '" + name + "'. Choose from " + ALL + ", "
                        + String.join(", ", groups.keySet()) + ", "
                        + rows().map(Row::id).collect(Collectors.joining(", ")));
            }
        }
        Map<String, List<Row>> selected = new LinkedHashMap<>();
        groups.forEach((group, rows) -> selected.put(
                group,
                rows.stream()
                        .filter(row -> names.stream().anyMatch(name -> means(name, group, row)))
                        .toList()));
        selected.values().removeIf(List::isEmpty);
        return selected;
    }

    Row row(String id) {
        return rows().filter(row -> row.id().equals(id)).findFirst().orElseThrow();
    }

    String describe() {
        StringBuilder text = new StringBuilder();
        groups.forEach((group, rows) -> {
            text.append(group).append('\n');
            for (Row row : rows) {
                List<String> subjects =
                        row.subjects().stream().map(Subject::name).toList();
                text.append("  %s: %s %s\n".formatted(row.id(), row.title(), subjects));
            }
        });
        return text.toString();
    }

    private Stream<Row> rows() {
        return groups.values().stream().flatMap(List::stream);
    }

    private static boolean means(String name, String group, Row row) {
        return Stream.of(ALL, group, row.id()).anyMatch(name::equalsIgnoreCase);
    }
}
