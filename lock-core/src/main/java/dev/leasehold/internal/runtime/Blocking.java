package dev.leasehold.internal.runtime;

import dev.leasehold.spi.Outcome;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * An outcome that the thread which made it waits for. It has no timeout: the protocol's timers end every call, and
 * {@link Recovery} ends those whose timer was lost to a fault.
 */
public final class Blocking<T> extends WatchedCall implements Outcome<T> {
    private static final int MOST_YIELDS = 16;

    private final Loop loop;
    private final Thread thread = Thread.currentThread();
    private final BooleanSupplier yieldingIsOver = this::isDoneOrDelayed;
    private @Nullable Runnable cancel;
    private @Nullable T value;
    private @Nullable Supplier<? extends RuntimeException> error;
    private @Nullable OutOfMemoryError outOfMemory;
    private volatile boolean done;
    private volatile boolean delayed;
    private volatile boolean parked;

    public Blocking(Loop loop) {
        this.loop = loop;
    }

    /** Runs {@code start} in the loop and waits. If the caller leaves with no result, {@code cancel} runs there too. */
    public T await(Runnable start, Runnable cancel) throws InterruptedException {
        begin(start, cancel);
        if (waitUntilInterrupted()) {
            return result();
        }
        try {
            loop.run(() -> {
                loop.recovery.onEnded(this);
                cancel.run();
            });
        } catch (Throwable e) {
            abandon();
            throw e;
        }
        throw new InterruptedException();
    }

    /** As {@link #await}, keeping any interrupt for later. */
    public T awaitUninterruptibly(Runnable start, Runnable cancel) {
        begin(start, cancel);
        boolean interrupted = false;
        while (!waitUntilInterrupted()) {
            interrupted = true;
        }
        if (interrupted) {
            thread.interrupt();
        }
        return result();
    }

    @Override
    public void succeed(T result) {
        if (!done) {
            value = result;
            finish();
        }
    }

    @Override
    public void fail(Supplier<? extends RuntimeException> failure) {
        if (!done) {
            error = failure;
            finish();
        }
    }

    @Override
    public void expectDelay() {
        delayed = true;
        loop.recovery.vouchFor(this);
    }

    @Override
    void undo() {
        Objects.requireNonNull(cancel).run();
    }

    @Override
    boolean unblock(OutOfMemoryError full) {
        outOfMemory = full;
        done = true;
        loop.environment().unpark(thread);
        return true;
    }

    private void begin(Runnable start, Runnable undo) {
        try {
            loop.drive(() -> {
                cancel = undo;
                loop.recovery.watch(this);
                start.run();
                if (loop.askedFarServer()) {
                    delayed = true;
                }
            });
        } catch (Throwable e) {
            if (cancel != null) {
                abandon();
            }
            throw e;
        }
    }

    private void abandon() {
        synchronized (loop) {
            loop.recovery.abandon(this);
        }
    }

    private boolean waitUntilInterrupted() {
        Yielding.until(yieldingIsOver, MOST_YIELDS);
        while (!done) {
            if (Thread.interrupted()) {
                return false;
            }
            parked = true;
            if (!done) {
                loop.environment().park(this);
            }
            parked = false;
        }
        return true;
    }

    private boolean isDoneOrDelayed() {
        return done || delayed;
    }

    private T result() {
        if (outOfMemory != null) {
            throw outOfMemory;
        }
        if (error != null) {
            throw error.get();
        }
        return Objects.requireNonNull(value);
    }

    private void finish() {
        done = true;
        loop.recovery.onEnded(this);
        if (parked) {
            wake();
        } else if (thread != Thread.currentThread()) {
            loop.noteAwakeCaller();
        }
    }

    private void wake() {
        try {
            loop.after(() -> loop.environment().unpark(thread));
        } catch (OutOfMemoryError e) {
            // Waking it under the monitor is only slower.
            loop.environment().unpark(thread);
        }
    }
}
