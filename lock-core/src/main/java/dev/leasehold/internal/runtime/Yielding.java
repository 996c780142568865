package dev.leasehold.internal.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.BooleanSupplier;

/**
 * Waits a few microseconds by yielding, before a thread goes to sleep. Putting a thread to sleep and waking it costs
 * more than a near server's answer or a local hand-off does.
 */
public final class Yielding {
    /** A yield this slow gave the core to a busy thread for a whole time slice, where a sleeper would have preempted. */
    private static final long SLOW_NANOS = MILLISECONDS.toNanos(2);

    /** Slow yields then take at most one part in this many of the time. */
    private static final int REST_PER_SLOW_NANO = 20;

    private static final long LONGEST_REST_NANOS = MILLISECONDS.toNanos(1000);

    // For the whole process, since it is the machine that is busy.
    private static volatile long restUntil = System.nanoTime();

    private Yielding() {}

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the scheduler: the caller then sleeps.
    public static void until(BooleanSupplier condition, int mostYields) {
        if (condition.getAsBoolean() || Threads.isVirtual(Thread.currentThread())) {
            return;
        }
        long before = System.nanoTime();
        for (int i = 0; i < mostYields && before - restUntil >= 0; i++) {
            Thread.yield();
            long after = System.nanoTime();
            if (after - before > SLOW_NANOS) {
                restUntil = after + Math.min((after - before) * REST_PER_SLOW_NANO, LONGEST_REST_NANOS);
            }
            if (condition.getAsBoolean()) {
                return;
            }
            before = after;
        }
    }
}
