package dev.leasehold.internal.runtime;

import io.github.resilience4j.core.IntervalFunction;
import java.util.concurrent.TimeUnit;

/** How long to wait before asking Redis again. */
public final class Backoff {
    private static final IntervalFunction MILLIS = IntervalFunction.ofExponentialBackoff(10, 2, 200);
    private static final int FAILURES_AT_CAP = 8;

    private Backoff() {}

    /** The first retry is immediate, because the usual first failure is a pooled connection that has gone stale. */
    public static long nanos(Loop loop, int failures) {
        if (failures <= 1) {
            return 0;
        }
        long full = TimeUnit.MILLISECONDS.toNanos(millis(failures - 1));
        // The jitter comes from the environment, so that a seed decides it.
        return full - Math.floorMod(loop.environment().randomLong(), full / 2);
    }

    public static long millis(int failures) {
        return MILLIS.apply(Math.min(failures, FAILURES_AT_CAP));
    }
}
