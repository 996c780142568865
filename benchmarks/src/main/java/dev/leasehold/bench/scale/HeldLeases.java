package dev.leasehold.bench.scale;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import redis.clients.jedis.Jedis;

/** Asks for many leases at once, and holds them for five lease times. */
final class HeldLeases {
    static final Metric LOST = Metric.lower("leases lost");
    static final Metric LOST_CLOSING = Metric.lower("lost while all are closed");
    static final Metric HEAP = Metric.lower("heap, bytes/lease");
    static final Metric THREADS = Metric.lower("threads");
    static final Metric ACQUIRE = Metric.lower("acquire, us/lease");
    static final Metric REDIS_CPU = Metric.lower("Redis CPU, us/lease/s");
    static final List<Metric> METRICS = List.of(LOST, LOST_CLOSING, HEAP, THREADS, ACQUIRE, REDIS_CPU);

    private static final int LEASE_TIMES = 5;

    private HeldLeases() {}

    static Map<Metric, Double> measure(Endpoints endpoints, int count, Duration leaseTime) throws InterruptedException {
        int threadsBefore = Gauges.threads();
        try (LockClient locks =
                LockClient.builder().uri(endpoints.uri()).leaseTime(leaseTime).build()) {
            long heapBefore = Gauges.liveHeapBytes();
            long start = System.nanoTime();
            List<Lease> leases = acquireAll(locks, count);
            double acquireMicros = (System.nanoTime() - start) / 1e3;

            double cpuBefore = endpoints.redisCpuSeconds();
            Duration hold = leaseTime.multipliedBy(LEASE_TIMES);
            Thread.sleep(hold.toMillis());
            double cpuMicros = (endpoints.redisCpuSeconds() - cpuBefore) * 1e6;
            int threads = Gauges.threads() - threadsBefore;
            long heap = Gauges.liveHeapBytes() - heapBefore;
            long missing = count - keysOf(leases, endpoints);
            long invalid = leases.stream().filter(lease -> !lease.isValid()).count();

            long lostInAll = closeAll(leases);
            return Map.of(
                    LOST,
                    (double) Math.max(missing, invalid),
                    LOST_CLOSING,
                    (double) (lostInAll - invalid),
                    HEAP,
                    (double) heap / count,
                    THREADS,
                    (double) threads,
                    ACQUIRE,
                    acquireMicros / count,
                    REDIS_CPU,
                    cpuMicros / count / (hold.toMillis() / 1e3));
        }
    }

    private static List<Lease> acquireAll(LockClient locks, int count) {
        List<CompletableFuture<Lease>> asked = IntStream.range(0, count)
                .mapToObj(number -> locks.acquireAsync("order:" + count + ":" + number, Duration.ofMinutes(1)))
                .toList();
        return asked.stream().map(CompletableFuture::join).toList();
    }

    /** Returns how many were lost before their close. */
    private static long closeAll(List<Lease> leases) {
        List<CompletableFuture<Boolean>> failed = new ArrayList<>();
        for (Lease lease : leases) {
            failed.add(lease.closeAsync().toCompletableFuture().handle((done, loss) -> loss != null));
        }
        return failed.stream().filter(CompletableFuture::join).count();
    }

    private static long keysOf(List<Lease> leases, Endpoints endpoints) {
        try (Jedis redis = Gauges.connect(endpoints)) {
            return redis.exists(
                    leases.stream().map(lease -> "lock:" + lease.name()).toArray(String[]::new));
        }
    }
}
