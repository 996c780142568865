package dev.leasehold.testkit.internal;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits for a condition that announces itself in no other way. */
public final class Poll {
    /** Generous, because test machines are often overloaded; a healthy wait is far shorter. */
    public static final Duration PATIENCE = Duration.ofSeconds(60);

    private Poll() {}

    public static void until(String what, BooleanSupplier condition) {
        until(() -> what, condition);
    }

    public static void until(Supplier<String> what, BooleanSupplier condition) {
        long start = System.nanoTime();
        for (long pauseMillis = 1; !condition.getAsBoolean(); pauseMillis = Math.min(pauseMillis + 1, 25)) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("Waited " + PATIENCE.toSeconds() + " s for " + what.get());
            }
            try {
                Thread.sleep(pauseMillis);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("Interrupted while waiting for " + what.get(), e);
            }
        }
    }
}
