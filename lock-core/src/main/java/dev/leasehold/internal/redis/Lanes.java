package dev.leasehold.internal.redis;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Decides when a node may use one more connection at once. A near server is fastest with one, because requests pile up
 * into larger batches. More help when the server is far, and when a connection has gone silent.
 */
final class Lanes {
    private static final int MAX = 8;
    private static final long FAR = MICROSECONDS.toNanos(500);
    private static final long SILENT = MILLISECONDS.toNanos(40);
    private static final long WINDOW = MILLISECONDS.toNanos(1000);

    private int busy;
    private long lastSentAt;
    private long fastestTrip;
    private long fastestInWindow = Long.MAX_VALUE;
    private long windowEndsAt;

    /** The earliest time for another pipeline; {@code Long.MAX_VALUE} if one has to end first. */
    long nextFreeAt() {
        if (busy == 0) {
            return 0;
        }
        if (busy >= MAX) {
            return Long.MAX_VALUE;
        }
        boolean farAndAnswering = fastestTrip >= FAR && lastSentAt < windowEndsAt;
        return lastSentAt + (farAndAnswering ? fastestTrip / MAX : SILENT * busy);
    }

    void take(long now) {
        busy++;
        lastSentAt = now;
    }

    void free() {
        busy--;
    }

    void recordTrip(long sentAt, long now) {
        fastestInWindow = Math.min(fastestInWindow, now - sentAt);
        fastestTrip = Math.min(fastestTrip, now - sentAt);
        if (now >= windowEndsAt) {
            fastestTrip = windowEndsAt == 0 ? 0 : fastestInWindow;
            fastestInWindow = Long.MAX_VALUE;
            windowEndsAt = now + WINDOW;
        }
    }
}
