package dev.leasehold.spring.internal.lock;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;

/** Holds up shutdown, for as long as Spring allows a phase, until locked calls and their futures have finished. */
public final class CallDrain implements SmartLifecycle {
    /** After web servers, message listeners and executors have stopped, and before connection factories, at 0. */
    private static final int PHASE = 1024;

    private final AtomicInteger calls = new AtomicInteger();
    private final AtomicReference<@Nullable Runnable> whenIdle = new AtomicReference<>();
    private volatile boolean running;

    void begin() {
        calls.incrementAndGet();
    }

    void end() {
        if (calls.decrementAndGet() == 0) {
            reportIdle();
        }
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public void stop(Runnable callback) {
        stop();
        whenIdle.set(callback);
        if (calls.get() == 0) {
            reportIdle();
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    private void reportIdle() {
        Runnable callback = whenIdle.getAndSet(null);
        if (callback != null) {
            callback.run();
        }
    }
}
