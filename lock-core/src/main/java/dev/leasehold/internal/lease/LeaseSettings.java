package dev.leasehold.internal.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.leasehold.LockOptions;
import dev.leasehold.internal.Settings;
import dev.leasehold.spi.support.Limits;

/**
 * How one lease is kept, with the client's defaults filled in.
 *
 * @param keyMillis the key's expiry at the grant. A minimum hold is in Redis from the start, so nothing later can drop it.
 * @param threadBound whether the lease is abandoned when the thread that acquired it dies
 */
public record LeaseSettings(
        long leaseMillis, boolean renewed, long maxHoldNanos, long minHoldNanos, long keyMillis, boolean threadBound) {
    private static final long FOREVER_NANOS = Limits.FOREVER.toNanos();

    /** A hold counts from the grant's arrival. Its key has this much to spare for the way there and back. */
    static final long HOLD_MARGIN_NANOS = MILLISECONDS.toNanos(10);

    public static LeaseSettings of(LockOptions options, Settings settings) {
        long leaseMillis = Limits.present("options", options)
                .leaseTime()
                .orElse(settings.leaseTime())
                .toMillis();
        long hold = options.minHold().toNanos();
        long keyMillis = NANOSECONDS.toMillis(hold + 999_999) <= leaseMillis
                ? leaseMillis
                : NANOSECONDS.toMillis(hold + settings.driftAllowanceNanos(hold) + HOLD_MARGIN_NANOS) + 1;
        return new LeaseSettings(
                leaseMillis,
                options.isRenewed(),
                options.maxHold().orElse(settings.maxHold()).toNanos(),
                hold,
                keyMillis,
                false);
    }

    public static LeaseSettings renewed(long leaseMillis) {
        return new LeaseSettings(leaseMillis, true, FOREVER_NANOS, 0, leaseMillis, false);
    }

    public LeaseSettings boundToThread() {
        return new LeaseSettings(leaseMillis, renewed, maxHoldNanos, minHoldNanos, keyMillis, true);
    }

    /** Whether the key, as it is granted, lasts for the minimum hold and no longer. */
    boolean keyIsTheHold() {
        return keyMillis > leaseMillis;
    }

    boolean limitsHold() {
        return maxHoldNanos < FOREVER_NANOS;
    }
}
