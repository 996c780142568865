package dev.leasehold.internal.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.BooleanSupplier;

/**
 * Waits a few microseconds by yielding, before a thread goes to sleep. Putting a thread to sleep and waking it costs
 * more than a near server's answer or a local hand-off does.
 *
 * <p>On a machine with busy threads a yield gives the core away for a whole time slice, where a sleeper would have been
 * woken at once. So when slow yields become common, nobody yields for a while.
 */
public final class Yielding {
    private static final long SLOW_NANOS = MILLISECONDS.toNanos(1);
    private static final long SHORTEST_REST_NANOS = MILLISECONDS.toNanos(100);
    private static final long LONGEST_REST_NANOS = MILLISECONDS.toNanos(3200);

    /** A slow yield adds this to the suspicion, and a quick wait takes off one. */
    private static final int SUSPICION_PER_SLOW_YIELD = 16;

    private static final int SUSPICION_TO_REST = 3 * SUSPICION_PER_SLOW_YIELD;

    // For the whole process, since it is the machine that is busy. A lost update does no harm.
    private static volatile long restUntil = System.nanoTime();
    private static volatile long lastSlowEndedAt = restUntil;
    private static volatile long lastRestNanos = SHORTEST_REST_NANOS;
    private static volatile int suspicion;

    private Yielding() {}

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler: the caller then sleeps.
    public static void until(BooleanSupplier condition, int mostYields) {
        if (condition.getAsBoolean() || Threads.isVirtual(Thread.currentThread())) {
            return;
        }
        long before = System.nanoTime();
        if (before - restUntil < 0) {
            return;
        }
        for (int i = 0; i < mostYields && !condition.getAsBoolean(); i++) {
            Thread.yield();
            long after = System.nanoTime();
            if (after - before > SLOW_NANOS) {
                noteSlow(before, after);
                return;
            }
            before = after;
        }
        int present = suspicion;
        if (present > 0) {
            suspicion = present - 1;
        }
    }

    private static void noteSlow(long start, long end) {
        // One pause, such as a garbage collection, slows every thread's yield but counts once.
        if (start - lastSlowEndedAt >= 0) {
            lastSlowEndedAt = end;
            int raised = Math.min(suspicion + SUSPICION_PER_SLOW_YIELD, SUSPICION_TO_REST);
            suspicion = raised;
            if (raised == SUSPICION_TO_REST) {
                boolean stillBusy = end - restUntil < SHORTEST_REST_NANOS;
                long rest = stillBusy ? Math.min(2 * lastRestNanos, LONGEST_REST_NANOS) : SHORTEST_REST_NANOS;
                lastRestNanos = rest;
                restUntil = end + rest;
            }
        }
    }
}
