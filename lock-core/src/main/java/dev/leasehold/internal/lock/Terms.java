package dev.leasehold.internal.lock;

import dev.leasehold.LockOptions;
import dev.leasehold.internal.Limits;
import dev.leasehold.internal.Settings;

/**
 * How one lease is kept, with the client's defaults filled in.
 *
 * @param threadBound whether the lease is abandoned when the thread that acquired it dies
 */
public record Terms(long leaseMillis, boolean renewed, long maxHoldNanos, boolean threadBound) {
    private static final long FOREVER_NANOS = Limits.FOREVER.toNanos();

    public static Terms of(LockOptions options, Settings settings) {
        return new Terms(
                Limits.present("options", options)
                        .leaseTime()
                        .orElse(settings.leaseTime())
                        .toMillis(),
                options.isRenewed(),
                options.maxHold().orElse(settings.maxHold()).toNanos(),
                false);
    }

    public Terms boundToThread() {
        return new Terms(leaseMillis, renewed, maxHoldNanos, true);
    }

    boolean limitsHold() {
        return maxHoldNanos < FOREVER_NANOS;
    }
}
