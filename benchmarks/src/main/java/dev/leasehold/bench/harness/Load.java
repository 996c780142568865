package dev.leasehold.bench.harness;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntFunction;
import java.util.function.Supplier;

/** A closed loop: each caller starts its next operation when its last one is complete, until the time is up. */
public final class Load {
    private static final Duration DRAIN_LIMIT = Duration.ofSeconds(60);
    // Shared by all runs, so that what a subject keeps per thread stays warm.
    private static final ExecutorService THREADS = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "caller");
        thread.setDaemon(true);
        return thread;
    });

    private final List<CompletableFuture<Long>> callers = new ArrayList<>();
    private volatile boolean stopped;

    private Load() {}

    /** One complete operation. */
    @FunctionalInterface
    public interface Operation {
        void run() throws Exception;
    }

    /**
     * What a run achieved.
     *
     * @param perSecond the rate until the time was up or until the last caller ended, whichever is higher
     * @param total all operations, including the last of each caller, which ended after the time was up
     */
    public record Outcome(double perSecond, long total) {}

    /** Gives each caller a thread. {@code operations} is asked once for each caller, before the clock starts. */
    public static Outcome onThreads(int callers, Duration length, IntFunction<Operation> operations)
            throws InterruptedException, ExecutionException, TimeoutException {
        return on(THREADS, callers, length, operations);
    }

    /** As {@link #onThreads}, on JDK 21 or later. */
    public static Outcome onVirtualThreads(int callers, Duration length, IntFunction<Operation> operations)
            throws InterruptedException, ExecutionException, TimeoutException, ReflectiveOperationException {
        ExecutorService threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try {
            return on(threads, callers, length, operations);
        } finally {
            threads.shutdown();
        }
    }

    private static Outcome on(ExecutorService threads, int callers, Duration length, IntFunction<Operation> operations)
            throws InterruptedException, ExecutionException, TimeoutException {
        Load load = new Load();
        CountDownLatch ready = new CountDownLatch(callers);
        CompletableFuture<Void> go = new CompletableFuture<>();
        for (int i = 0; i < callers; i++) {
            Operation operation = operations.apply(i);
            CompletableFuture<Long> done = load.newCaller();
            threads.execute(() -> {
                ready.countDown();
                go.join();
                load.repeat(operation, done);
            });
        }
        ready.await();
        return load.time(length, () -> go.complete(null));
    }

    /** As {@link #onThreads}, but a caller is a chain of futures and holds no thread. */
    public static Outcome onFutures(int callers, Duration length, IntFunction<Supplier<CompletionStage<?>>> operations)
            throws InterruptedException, ExecutionException, TimeoutException {
        Load load = new Load();
        List<Runnable> starts = new ArrayList<>();
        for (int i = 0; i < callers; i++) {
            Supplier<CompletionStage<?>> operation = operations.apply(i);
            CompletableFuture<Long> done = load.newCaller();
            starts.add(() -> load.chain(operation, 0, done));
        }
        return load.time(length, () -> starts.forEach(THREADS::execute));
    }

    private CompletableFuture<Long> newCaller() {
        CompletableFuture<Long> done = new CompletableFuture<>();
        callers.add(done);
        return done;
    }

    private void repeat(Operation operation, CompletableFuture<Long> done) {
        try {
            long inTime = 0;
            for (operation.run(); !stopped; operation.run()) {
                inTime++;
            }
            done.complete(inTime);
        } catch (Throwable failure) {
            fail(done, failure);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Every failure ends up in done.
    private void chain(Supplier<CompletionStage<?>> operation, long inTime, CompletableFuture<Long> done) {
        try {
            CompletableFuture<?> step = operation.get().toCompletableFuture();
            // Steps that are complete at once would otherwise nest until the stack overflows.
            boolean inline = step.isDone();
            step.whenCompleteAsync(
                    (result, failure) -> {
                        if (failure != null) {
                            fail(done, failure);
                        } else if (stopped) {
                            done.complete(inTime);
                        } else {
                            chain(operation, inTime + 1, done);
                        }
                    },
                    inline ? THREADS : Runnable::run);
        } catch (Throwable failure) {
            fail(done, failure);
        }
    }

    private void fail(CompletableFuture<Long> done, Throwable failure) {
        stopped = true;
        done.completeExceptionally(failure);
    }

    private Outcome time(Duration length, Runnable start)
            throws InterruptedException, ExecutionException, TimeoutException {
        long startNanos = System.nanoTime();
        // Waking a thousand callers on a busy machine can take longer than the run.
        THREADS.execute(start);
        try {
            TimeUnit.NANOSECONDS.sleep(length.toNanos());
        } finally {
            stopped = true;
        }
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        CompletableFuture.allOf(callers.toArray(CompletableFuture<?>[]::new))
                .get(DRAIN_LIMIT.toSeconds(), TimeUnit.SECONDS);
        long inTime = callers.stream().mapToLong(CompletableFuture::join).sum();
        long total = inTime + callers.size();
        double secondsToLast = (System.nanoTime() - startNanos) / 1e9;
        // Counting only what ended in time would short-change a subject whose operations are slow.
        return new Outcome(Math.max(inTime / seconds, total / secondsToLast), total);
    }
}
