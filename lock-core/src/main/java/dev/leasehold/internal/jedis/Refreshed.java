package dev.leasehold.internal.jedis;

import dev.leasehold.internal.runtime.Threads;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A value whose source may be slow or fail: a host's addresses, or a provider's credentials. The source is called on
 * another thread, one call at a time, so it cannot hold up a renewal. There is no timer: using the value refreshes it.
 */
final class Refreshed<T> {
    /** Its threads belong to no client, since closing cannot end a lookup. One lives just long enough for the next. */
    static final Executor LOOKUPS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), new Threads().named("lookup"));

    /** A call that takes longer is interrupted, and another is made. */
    static final Duration LONGEST_CALL = Duration.ofMinutes(1);

    private final Callable<T> source;
    private final long periodNanos;
    private volatile @Nullable T value;
    private volatile long dueAt = System.nanoTime();
    private @Nullable FutureTask<T> call;
    private long calledAt;

    Refreshed(Callable<T> source, Duration period) {
        this.source = source;
        periodNanos = period.toNanos();
    }

    /** Returns the last value at once, or null if there has been none. */
    @Nullable
    T latest() {
        if (System.nanoTime() - dueAt >= 0) {
            var unused = call();
        }
        return value;
    }

    /** Asks the source now. If it fails, or takes over half of {@code patience}, the last value has to do. */
    T fresh(Duration patience) throws ExecutionException, TimeoutException {
        FutureTask<T> pending;
        long waitNanos;
        synchronized (this) {
            pending = call();
            waitNanos = value == null ? patience.toNanos() : calledAt + patience.toNanos() / 2 - System.nanoTime();
        }
        try {
            return await(pending, waitNanos);
        } catch (ExecutionException | TimeoutException e) {
            T last = value;
            if (last == null) {
                throw e;
            }
            return last;
        }
    }

    /** As a socket does, this waits through an interrupt, and leaves it set. */
    static <T> T await(FutureTask<T> task, long nanos) throws ExecutionException, TimeoutException {
        long deadline = System.nanoTime() + nanos;
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return task.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException e) {
                    interrupted = true;
                } catch (CancellationException e) {
                    throw new TimeoutException();
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized FutureTask<T> call() {
        long now = System.nanoTime();
        dueAt = now + periodNanos;
        FutureTask<T> last = call;
        if (last != null && !last.isDone() && now - calledAt < LONGEST_CALL.toNanos()) {
            return last;
        }
        if (last != null) {
            last.cancel(true);
        }
        FutureTask<T> next = new FutureTask<>(this::ask);
        call = next;
        calledAt = now;
        LOOKUPS.execute(next);
        return next;
    }

    private T ask() throws Exception {
        T answer = source.call();
        T last = value;
        // Keeping the old object spares its users a long comparison for each request.
        T kept = last != null && last.equals(answer) ? last : answer;
        value = kept;
        return kept;
    }
}
