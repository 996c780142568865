package dev.leasehold.spi;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one client's protocol a step at a time, so state that only steps touch needs no other lock. "Inside the loop"
 * means in such a step. A step never blocks and never runs users' code. One that throws is logged, and is not run
 * again.
 *
 * <p>{@link #now}, {@link #run}, {@link #drive}, {@link #call} and the {@code await} methods are for any thread. The
 * others are for use inside the loop.
 */
public interface EventLoop {
    /** The loop time: monotonic nanoseconds since the client was made. */
    long now();

    /** False for the in-memory client, whose time stands still until a test moves it. Put nothing off there. */
    default boolean clockRuns() {
        return true;
    }

    /** Runs {@code step} in the loop, on this thread. */
    void run(Runnable step);

    /** As {@link #run}, for a thread that may block: it may also send the step's request, which saves a thread hop. */
    void drive(Runnable step);

    /** As {@link #run}, with a result. */
    <T> T call(Supplier<T> step);

    /** Runs {@code step} in the loop and blocks until its outcome is set. An interrupt is kept for later. */
    <T> T await(Consumer<Outcome<T>> step);

    /** As {@link #await}, but an interrupt ends the wait. What the step began goes on. */
    <T> T awaitInterruptibly(Consumer<Outcome<T>> step) throws InterruptedException;

    /** As {@link #awaitInterruptibly(Consumer)}, but after an interrupt {@code cancel} runs in the loop. */
    <T> T awaitInterruptibly(Consumer<Outcome<T>> step, Runnable cancel) throws InterruptedException;

    /** Runs {@code step} in the loop once the present step has ended. */
    void next(Runnable step);

    /** Runs users' code on a callback thread, where it may block. While 512 do, further ones wait. */
    void callback(Runnable task);

    /** As {@link #callback}, on threads that only tell of lost leases. */
    void signalLoss(Runnable task);

    /** As {@link #callback}, with no limit on the threads: for tasks whose number the caller bounds, or that never block. */
    void work(Runnable task);

    /**
     * As {@link #work(Runnable)}, for a task that the loop waits to hear from. Any task can throw when the heap is full.
     * If this one does, the step {@code ifItThrows} runs once there is memory.
     */
    void work(Runnable task, Runnable ifItThrows);

    /** Makes a future to hand to users' code. For any thread. */
    <T extends @Nullable Object> CompletableFuture<T> newFuture();

    /**
     * If a step throws while the call waits, and the call then stays without a result, fails it and runs {@code cancel}.
     * The {@code await} methods and {@link Promise} do this by themselves.
     */
    Cancellable watch(Outcome<?> call, Runnable cancel);

    /**
     * For work that no caller waits for: until it is cancelled, {@code repair} runs soon after any step has thrown, and
     * again two seconds later. It should restart what has lost its timer or request, and leave the rest alone.
     */
    Cancellable onFault(Runnable repair);

    /** As {@link #callback}, for a call to a logger. */
    void log(Runnable call);

    /** Runs {@code step} in the loop at the given {@link #now()}, unless the client has closed by then. */
    Timer at(long time, Runnable step);

    /** As {@link #at}, after a delay. */
    Timer in(long delayNanos, Runnable step);

    /** As {@link #in}, for a step that ends a caller's wait: closing the client runs it early rather than never. */
    Timer deadlineIn(long delayNanos, Runnable step);

    /** Does nothing for null, or for a timer that has fired. */
    void cancel(@Nullable Timer timer);

    /** Unguessable in production, and decided by the seed in the simulator. */
    long randomLong();

    /** A step that is due at a time. */
    interface Timer {}
}
