package dev.leasehold.bench.scale;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import java.time.Duration;
import java.util.Map;

/** What a client sends once it has nothing to do. */
final class Idle {
    static final Metric COMMANDS = Metric.lower("Redis commands/minute");

    private Idle() {}

    static Map<Metric, Double> measure(Endpoints endpoints, Duration window) throws InterruptedException {
        try (LockClient locks = LockClient.connect(endpoints.uri())) {
            try (LockClient other = LockClient.connect(endpoints.uri());
                    Lease held = other.acquire("idle", window)) {
                locks.tryAcquire(held.name(), Duration.ofMillis(100)).ifPresent(Lease::close);
            }
            locks.acquire("idle", window).close();
            return Map.of(COMMANDS, 60 * Gauges.commandsPerSecond(endpoints, window));
        }
    }
}
