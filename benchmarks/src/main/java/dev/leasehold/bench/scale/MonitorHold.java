package dev.leasehold.bench.scale;

import dev.leasehold.LockClient;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Load;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.spi.ClientSpi;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/**
 * For how long a cycle holds the client's one monitor. Clock reads inside it would be a good part of that time, so
 * another thread looks at random moments whether a step is running. It is an estimate: the scheduler has a say
 * in those moments, and a holder that has lost its core counts too.
 */
final class MonitorHold {
    static final Metric HOLD = Metric.lower("µs in the monitor/cycle");
    static final Metric CEILING = Metric.higher("cycles/s that would fill it");
    static final List<Metric> METRICS = List.of(HOLD, CEILING);

    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final long LONGEST_GAP_NANOS = 500_000;

    private MonitorHold() {}

    static Map<Metric, Double> measure(Endpoints endpoints, int threads, Duration length) throws Exception {
        try (LockClient locks = LockClient.connect(endpoints.uri())) {
            cycle(locks, threads, length);
            FutureTask<Double> share = new FutureTask<>(
                    () -> shareOfTimeInSteps(ClientSpi.of(locks).loop(), length));
            new Thread(share, "sampler").start();
            double perSecond = cycle(locks, threads, length);
            return Map.of(HOLD, 1e6 * share.get() / perSecond, CEILING, perSecond / share.get());
        }
    }

    private static double cycle(LockClient locks, int threads, Duration length) throws Exception {
        return Load.onThreads(threads, length, caller -> {
                    String name = "order:" + caller;
                    return () -> locks.acquire(name, WAIT).close();
                })
                .perSecond();
    }

    private static double shareOfTimeInSteps(Object loop, Duration length) throws ReflectiveOperationException {
        Field step = loop.getClass().getDeclaredField("step");
        step.setAccessible(true);
        long samples = 0;
        long inSteps = 0;
        for (long start = System.nanoTime(); System.nanoTime() - start < length.toNanos(); samples++) {
            LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(LONGEST_GAP_NANOS));
            inSteps += step.get(loop).toString().equals("NONE") ? 0 : 1;
        }
        return (double) inSteps / samples;
    }
}
