package dev.leasehold.bench.recovery;

import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.recovery.Contender.Held;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;

/** Each client holds a lock through one event, while one more keeps asking for free names. */
final class Outage {
    static final Metric PAUSE = Metric.lower("ms without grants once Redis is back");
    static final Metric LOST = Metric.lower("leases lost");
    static final Metric SECOND_HOLDERS = Metric.lower("second holders");
    static final List<Metric> METRICS = List.of(PAUSE, LOST, SECOND_HOLDERS);

    private static final long LONGEST_PAUSE_MILLIS = 30_000;
    private static final long SETTLING_MILLIS = 2000;

    private Outage() {}

    /** {@code connect} makes the holders, from 0 to {@code count - 1}, and then the one that asks. */
    static Map<Metric, Double> measure(Deployment redis, IntFunction<Contender> connect, int count)
            throws InterruptedException, ExecutionException {
        List<Contender> clients = new ArrayList<>();
        try (redis) {
            try {
                for (int i = 0; i <= count; i++) {
                    clients.add(connect.apply(i));
                    clients.get(i)
                            .tryLock()
                            .apply(Deployment.TAG + "warm")
                            .orElseThrow()
                            .release()
                            .run();
                }
                return measure(redis, clients.subList(0, count), clients.get(count));
            } finally {
                clients.parallelStream().forEach(client -> client.closer().run());
            }
        }
    }

    private static Map<Metric, Double> measure(Deployment redis, List<Contender> holders, Contender rival)
            throws InterruptedException, ExecutionException {
        Thread.sleep(SETTLING_MILLIS);
        redis.lag().run();
        List<Held> held = new ArrayList<>();
        for (Contender holder : holders) {
            held.add(holder.tryLock().apply(Deployment.TAG + held.size()).orElseThrow());
        }
        redis.event().run();
        long backAt = System.nanoTime();
        try {
            CompletableFuture.runAsync(() -> awaitGrant(rival, backAt))
                    .get(LONGEST_PAUSE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            // Nothing can be released either.
            return Map.of(PAUSE, (double) LONGEST_PAUSE_MILLIS, LOST, (double) held.size(), SECOND_HOLDERS, 0.0);
        }
        double pause = (System.nanoTime() - backAt) / 1e6;

        double secondHolders = 0;
        for (int i = 0; i < held.size(); i++) {
            Optional<Held> second = rival.tryLock().apply(Deployment.TAG + i);
            secondHolders += second.isPresent() && held.get(i).seemsValid().getAsBoolean() ? 1 : 0;
        }
        double lost = held.stream().filter(lock -> !succeeds(lock.release())).count();
        return Map.of(PAUSE, pause, LOST, lost, SECOND_HOLDERS, secondHolders);
    }

    private static void awaitGrant(Contender rival, long since) {
        for (int attempt = 0; System.nanoTime() - since < LONGEST_PAUSE_MILLIS * 1_000_000; attempt++) {
            String name = Deployment.TAG + "free:" + attempt;
            if (succeeds(
                    () -> rival.tryLock().apply(name).orElseThrow().release().run())) {
                return;
            }
            LockSupport.parkNanos(10_000_000);
        }
    }

    private static boolean succeeds(Runnable call) {
        try {
            call.run();
            return true;
        } catch (RuntimeException e) {
            return false;
        }
    }
}
