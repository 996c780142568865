package dev.leasehold.bench.locks;

import static dev.leasehold.bench.harness.Topology.DISTANT;
import static dev.leasehold.bench.harness.Topology.STANDALONE;
import static dev.leasehold.bench.locks.LockWorkload.CYCLES;

import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Target;
import dev.leasehold.bench.harness.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Each of our interfaces beside its counterparts, in shapes that B1 to B6 leave out. */
public final class BreadthRows {
    private static final List<Library> BLOCKING_PEERS =
            List.of(Rivals.REDISSON, Rivals.SPRING_SPIN, Rivals.SPRING_PUBSUB);
    private static final List<Match> MATCHES = List.of(
            new Match(Ours.BLOCKING, BLOCKING_PEERS),
            new Match(Ours.AS_LOCK, BLOCKING_PEERS),
            new Match(Ours.WITH_LOCK, BLOCKING_PEERS),
            new Match(Annotated.LIBRARY, BLOCKING_PEERS),
            new Match(Ours.ASYNC, List.of(Rivals.REDISSON_ASYNC)));

    private record Match(Library ours, List<Library> counterparts) {
        Target target(double factor) {
            List<String> rivals = counterparts.stream().map(Library::name).toList();
            return new Target(ours.name(), CYCLES, factor, rival -> rivals.contains(rival.name()));
        }
    }

    private BreadthRows() {}

    public static List<Row> rows() {
        Shape one = Shape.of(1, 1, Names.OWN);
        Shape many = Shape.of(1, 64, Names.OWN);
        return List.of(
                row("breadth-1", "1 caller, its own names", STANDALONE, one, 2),
                row("breadth-64", "64 callers, their own names", STANDALONE, many, 2),
                row("breadth-1000", "1,000 callers, their own names", STANDALONE, Shape.of(1, 1_000, Names.OWN), 2),
                virtualThreads(),
                row(
                        "breadth-zipf",
                        "4 clients x 16 callers, 1,000 Zipf names",
                        STANDALONE,
                        Shape.of(4, 16, Names.ZIPF),
                        2),
                row("breadth-long", "64 callers, names of 1,000 characters", STANDALONE, many.withNameLength(1_000), 2),
                // Two round trips bound a cycle on a name that is not shared, so here the aim is never to be behind.
                row("breadth-distant-1", "1 caller, 1 ms round trip", DISTANT, one, 1),
                row("breadth-distant-64", "64 callers, 1 ms round trip", DISTANT, many, 1),
                row(
                        "breadth-distant-hot",
                        "4 clients x 8 callers, one name, 1 ms round trip",
                        DISTANT,
                        Shape.of(4, 8, Names.ONE),
                        2));
    }

    private static Row virtualThreads() {
        String id = "breadth-virtual";
        String title = "10,000 virtual threads, their own names";
        int jdk = Runtime.version().feature();
        if (jdk < 21) {
            String skipped = title + " (skipped: they need JDK 21 or later, and this is " + jdk + ")";
            return new Row(id, skipped, List.of(), LockWorkload.METRICS, List.of());
        }
        return row(id, title, STANDALONE, Shape.of(1, 10_000, Names.OWN).onVirtualThreads(), 2);
    }

    private static Row row(String id, String title, Topology topology, Shape shape, double factor) {
        List<Library> libraries = new ArrayList<>(Stream.concat(
                        MATCHES.stream().map(Match::ours),
                        MATCHES.stream().flatMap(match -> match.counterparts().stream()))
                .distinct()
                .toList());
        if (topology == DISTANT) {
            libraries.add(Rivals.PLAIN);
        }
        List<Subject> subjects = Library.subjects(libraries, topology, shape);
        List<Target> targets =
                MATCHES.stream().map(match -> match.target(factor)).toList();
        return new Row(id, title, subjects, LockWorkload.METRICS, targets);
    }
}
