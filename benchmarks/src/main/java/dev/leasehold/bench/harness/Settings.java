package dev.leasehold.bench.harness;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;

/** The command's settings; docs/benchmarks.md describes each. */
record Settings(
        List<String> rows,
        List<String> subjects,
        int runs,
        Duration runLength,
        Duration warmUpCap,
        List<String> jvmFlags,
        boolean check,
        boolean list,
        boolean verbose) {

    private static final String COMMAS = "[,\\s]+";

    Settings {
        if (runs < 1 || runLength.isZero()) {
            throw new IllegalArgumentException("-Druns and -Dseconds must be above zero");
        }
        if (check && !subjects.isEmpty()) {
            throw new IllegalArgumentException("-Dcheck needs every peer, so it cannot go with -Dsubjects");
        }
    }

    static Settings from(Properties properties) {
        List<String> rows = words(properties, "rows", COMMAS);
        return new Settings(
                rows.isEmpty() ? List.of("locks") : rows,
                words(properties, "subjects", COMMAS),
                number(properties, "runs", "3").intValue(),
                seconds(properties, "seconds", "1.5"),
                seconds(properties, "warmup", "20"),
                words(properties, "jvm", "\\s+"),
                flag(properties, "check"),
                flag(properties, "list"),
                flag(properties, "verbose"));
    }

    boolean includes(Subject subject) {
        return subjects.isEmpty() || subjects.stream().anyMatch(subject.name()::equalsIgnoreCase);
    }

    private static List<String> words(Properties properties, String name, String separator) {
        return Arrays.stream(properties.getProperty(name, "").split(separator))
                .filter(word -> !word.isEmpty())
                .toList();
    }

    /** A bare {@code -Dname} is empty under java and "true" under Maven. */
    private static boolean flag(Properties properties, String name) {
        return !properties.getProperty(name, "false").equalsIgnoreCase("false");
    }

    private static Duration seconds(Properties properties, String name, String fallback) {
        return Duration.ofMillis(
                number(properties, name, fallback).movePointRight(3).longValue());
    }

    private static BigDecimal number(Properties properties, String name, String fallback) {
        String text = properties.getProperty(name, "").strip();
        if (!text.matches("|\\d{1,6}(\\.\\d+)?")) {
            throw new IllegalArgumentException("-D" + name + " must be a number such as " + fallback + ", not " + text);
        }
        return new BigDecimal(text.isEmpty() ? fallback : text);
    }
}
