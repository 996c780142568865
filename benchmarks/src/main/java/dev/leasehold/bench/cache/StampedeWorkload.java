package dev.leasehold.bench.cache;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Round after round, all threads of several clients miss one new key at the same moment. */
final class StampedeWorkload implements Workload {
    static final Metric LAST_SERVED = Metric.lower("last caller served, ms");
    static final Metric LOADS = Metric.lower("loads per stampede");

    private static final int CLIENTS = 4;
    private static final int CALLERS = CLIENTS * 64;
    private static final Duration LOAD_TIME = Duration.ofMillis(20);
    private static final String VALUE = "x".repeat(256);

    private final AtomicInteger loads = new AtomicInteger();
    private final ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
    private final List<Reader> readers;

    StampedeWorkload(Endpoints endpoints, Reader.Kind kind) {
        readers = Stream.generate(() -> kind.open(endpoints, key -> load()))
                .limit(CLIENTS)
                .toList();
    }

    private String load() {
        loads.incrementAndGet();
        long end = System.nanoTime() + LOAD_TIME.toNanos();
        for (long left = LOAD_TIME.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
        return VALUE;
    }

    @Override
    public Map<Metric, Double> run(Duration length) throws Exception {
        List<Double> millis = new ArrayList<>();
        loads.set(0);
        for (long start = System.nanoTime(); System.nanoTime() - start < length.toNanos(); ) {
            millis.add(round(UUID.randomUUID().toString()) / 1e6);
        }
        Collections.sort(millis);
        return Map.of(LAST_SERVED, millis.get(millis.size() / 2), LOADS, loads.get() / (double) millis.size());
    }

    private long round(String key) throws Exception {
        CountDownLatch ready = new CountDownLatch(CALLERS);
        CountDownLatch go = new CountDownLatch(1);
        List<Future<Long>> calls = new ArrayList<>();
        for (int i = 0; i < CALLERS; i++) {
            Reader reader = readers.get(i % CLIENTS);
            calls.add(threads.submit(() -> {
                ready.countDown();
                go.await();
                if (!VALUE.equals(reader.get().get(key))) {
                    throw new IllegalStateException("A caller got the wrong value");
                }
                return System.nanoTime();
            }));
        }
        ready.await();
        long start = System.nanoTime();
        go.countDown();
        long longest = 0;
        for (Future<Long> call : calls) {
            longest = Math.max(longest, call.get(1, MINUTES) - start);
        }
        return longest;
    }

    @Override
    public void close() {
        threads.shutdownNow();
        readers.forEach(reader -> reader.closer().run());
    }
}
