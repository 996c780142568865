package dev.leasehold.bench.scale;

import static dev.leasehold.bench.harness.Target.reach;

import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Target;
import java.time.Duration;
import java.util.List;

/** Each size has a row at a tenth of it, with the same targets. */
public final class ScaleRows {
    private static final Duration DEFAULT_LEASE = Duration.ofSeconds(10);

    private ScaleRows() {}

    public static List<Row> rows() {
        return List.of(
                leases("scale-leases-tenth", 10_000),
                leases("scale-leases", 100_000),
                waiters("scale-waiters-tenth", 1_000),
                waiters("scale-waiters", 10_000),
                row(
                        "scale-fairness",
                        "3 clients x 8 threads share one name, 5 ms hold",
                        endpoints -> Fairness.measure(endpoints, Duration.ofSeconds(3)),
                        List.of(Fairness.SPREAD, Fairness.WORST_WAIT),
                        reach(Fairness.SPREAD, 1.1),
                        reach(Fairness.WORST_WAIT, 250)),
                row(
                        "scale-list",
                        "list 100 of 100,000 held locks",
                        endpoints -> Listing.measure(endpoints, 100_000),
                        List.of(Listing.TIME),
                        reach(Listing.TIME, 2000)),
                monitor(1),
                monitor(64),
                row(
                        "scale-idle",
                        "a client that has held a lock and waited for one, then idle for 20 s",
                        endpoints -> Idle.measure(endpoints, Duration.ofSeconds(20)),
                        List.of(Idle.COMMANDS),
                        reach(Idle.COMMANDS, 30)),
                row(
                        "scale-refusal",
                        "calls past the limit of waiters, in a heap of " + Refusal.HEAP_MB + " MB",
                        Refusal::measure,
                        List.of(Refusal.TIME, Refusal.HEAP),
                        reach(Refusal.TIME, 1)));
    }

    private static Row leases(String id, int count) {
        return row(
                id,
                "one client holds %,d leases for five lease times".formatted(count),
                endpoints -> HeldLeases.measure(endpoints, count, DEFAULT_LEASE),
                HeldLeases.METRICS,
                reach(HeldLeases.LOST, 0),
                reach(HeldLeases.LOST_CLOSING, 0),
                reach(HeldLeases.HEAP, 1000),
                // Up to eight connections, and the timer, subscriber and callback threads.
                reach(HeldLeases.THREADS, 16));
    }

    private static Row waiters(String id, int count) {
        return row(
                id,
                "%,d calls of one client wait for one name".formatted(count),
                endpoints -> Waiters.measure(endpoints, count, Duration.ofSeconds(4)),
                Waiters.METRICS,
                reach(Waiters.GROWTH, 1.25));
    }

    private static Row monitor(int threads) {
        return row(
                "scale-monitor-" + threads,
                "time in the client's monitor, with " + threads + " on their own names",
                endpoints -> MonitorHold.measure(endpoints, threads, Duration.ofSeconds(6)),
                MonitorHold.METRICS);
    }

    private static Row row(
            String id, String title, Subject.Experiment experiment, List<Metric> metrics, Target... targets) {
        Subject subject = Subject.experiment(Subject.LEASEHOLD, Subject.Role.OURS, experiment);
        return new Row(id, title, List.of(subject), metrics, List.of(targets), true);
    }
}
