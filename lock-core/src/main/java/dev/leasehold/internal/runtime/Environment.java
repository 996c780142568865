package dev.leasehold.internal.runtime;

/** All that one client takes from its process: time, scheduling and randomness. A simulator supplies its own. */
public interface Environment {
    /** A monotonic clock. */
    long nanoTime();

    /** Runs {@code task} after the delay, in place of any alarm set before. The task never blocks. */
    void setAlarm(long delayNanos, Runnable task);

    /** Runs users' code, which may block or throw without holding up other tasks. */
    void callback(Runnable task);

    /** Runs a call to a logger, which may block. A simulator drops it: its faults are not news. */
    default void log(Runnable call) {
        callback(call);
    }

    /** As {@link #callback}, for listeners, whose backlog must not delay a loss signal or a grant. */
    default void report(Runnable task) {
        callback(task);
    }

    /** Unguessable in production. Called only inside the {@link Loop}. */
    long randomLong();

    /** Names this process as {@code pid@host}. */
    String process();

    /** Cancels the alarm. Callbacks that were already submitted still run. */
    void close();
}
