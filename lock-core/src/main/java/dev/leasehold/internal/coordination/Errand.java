package dev.leasehold.internal.coordination;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Users' code that runs on a callback thread under a lease, and is interrupted when that ends. */
public final class Errand {
    private @Nullable Thread thread;
    private boolean interrupted;

    /** Users' code. */
    @FunctionalInterface
    public interface Body {
        void run() throws Exception;
    }

    /** Runs the body, unless the interrupt came first. Returns what it threw. The interrupt does not outlive it. */
    public Optional<Throwable> run(Body body) {
        synchronized (this) {
            if (interrupted) {
                return Optional.of(new InterruptedException());
            }
            thread = Thread.currentThread();
        }
        try {
            body.run();
            return Optional.empty();
        } catch (Throwable e) {
            return Optional.of(e);
        } finally {
            synchronized (this) {
                thread = null;
                Thread.interrupted();
            }
        }
    }

    /** From outside the loop, since an interrupt may close a channel. */
    synchronized void interrupt() {
        interrupted = true;
        if (thread != null) {
            thread.interrupt();
        }
    }

    synchronized boolean runsOn(Thread other) {
        return thread == other;
    }
}
