package dev.leasehold.bench.primitives;

import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** What the callers of one subject share: a name, and the checks that the primitive keeps its promise. */
final class Arena {
    static final Duration WAIT = Duration.ofSeconds(30);
    static final int PERMITS = 4;

    private static final int ALL = 1_000;

    final String name = "bench:" + UUID.randomUUID();
    private final AtomicInteger inside = new AtomicInteger();
    private final AtomicLong numbers = new AtomicLong();
    private final Map<String, CompletableFuture<Boolean>> awaited = new ConcurrentHashMap<>();
    private final Set<String> unwritten = ConcurrentHashMap.newKeySet();
    private volatile boolean overlapped;

    String unique() {
        return Long.toString(numbers.incrementAndGet());
    }

    void exclusive() {
        visit(ALL, ALL);
    }

    void shared() {
        visit(1, ALL);
    }

    void withPermit() {
        visit(1, PERMITS);
    }

    /** Sends a task, and waits until a consumer has passed it to {@link #handled}. */
    void roundTrip(Consumer<String> send) throws Exception {
        String task = unique();
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        awaited.put(task, done);
        send.accept(task);
        done.get(WAIT.toSeconds(), TimeUnit.SECONDS);
    }

    void handled(String task) {
        CompletableFuture<Boolean> done = awaited.remove(task);
        if (done != null) {
            done.complete(true);
        }
    }

    /** Returns a key that has to be passed to {@link #written} before the run is over. */
    String newRow() {
        String key = unique();
        unwritten.add(key);
        return key;
    }

    void written(Collection<String> keys) {
        keys.forEach(unwritten::remove);
    }

    /** Returns for how many seconds it had to wait for the last rows. */
    double finish() throws InterruptedException, TimeoutException {
        if (overlapped) {
            throw new IllegalStateException("OVERLAP: there were more holders than allowed");
        }
        long start = System.nanoTime();
        while (!unwritten.isEmpty()) {
            if (System.nanoTime() - start > WAIT.toNanos()) {
                throw new TimeoutException(unwritten.size() + " accepted writes never reached the database");
            }
            Thread.sleep(1);
        }
        return (System.nanoTime() - start) / 1e9;
    }

    private void visit(int weight, int limit) {
        if (inside.addAndGet(weight) > limit) {
            overlapped = true;
        }
        inside.addAndGet(-weight);
    }
}
