package dev.leasehold.bench.scale;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockOptions;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One call and then many wait for a name that another client holds. At the end all are served. */
final class Waiters {
    static final Metric COMMANDS = Metric.lower("Redis commands/s");
    static final Metric GROWTH = Metric.lower("times the rate with one waiter");
    static final Metric HEAP = Metric.lower("heap, bytes/waiter");
    static final Metric SERVE = Metric.lower("serving, us/waiter");
    static final List<Metric> METRICS = List.of(COMMANDS, GROWTH, HEAP, SERVE);

    private static final String NAME = "hot";
    private static final Duration WAIT = Duration.ofMinutes(1);

    private Waiters() {}

    static Map<Metric, Double> measure(Endpoints endpoints, int count, Duration window) throws InterruptedException {
        try (LockClient holder = LockClient.connect(endpoints.uri());
                LockClient locks = LockClient.connect(endpoints.uri())) {
            // Fixed, so that no renewals are counted.
            Lease held = holder.acquire(NAME, WAIT, LockOptions.fixedLease(WAIT));
            List<CompletableFuture<?>> turns = new ArrayList<>(List.of(takeTurn(locks)));
            // A waiter subscribes, and polls more often at first.
            Thread.sleep(window.toMillis() / 4);
            double alone = Gauges.commandsPerSecond(endpoints, window);

            long heapBefore = Gauges.liveHeapBytes();
            while (turns.size() < count) {
                turns.add(takeTurn(locks));
            }
            double crowded = Gauges.commandsPerSecond(endpoints, window);
            long heap = Gauges.liveHeapBytes() - heapBefore;
            if (turns.stream().anyMatch(CompletableFuture::isDone)) {
                throw new IllegalStateException("A wait ended while the lock was held");
            }

            long start = System.nanoTime();
            held.close();
            turns.forEach(CompletableFuture::join);
            return Map.of(
                    COMMANDS, crowded,
                    GROWTH, crowded / alone,
                    HEAP, (double) heap / count,
                    SERVE, (System.nanoTime() - start) / 1e3 / count);
        }
    }

    private static CompletableFuture<?> takeTurn(LockClient locks) {
        return locks.acquireAsync(NAME, WAIT).thenCompose(Lease::closeAsync);
    }
}
