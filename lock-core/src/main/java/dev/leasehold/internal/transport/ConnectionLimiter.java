package dev.leasehold.internal.transport;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Decides when a lane may use one more connection at once. A near server is fastest with one, because requests pile up
 * into larger batches. More help when the server is far, and when a connection has gone silent.
 *
 * <p>Under a light load, each request to a far server leaves at once. Under a heavy one, a round trip starts when it has
 * its share of the requests, or after that share of a round trip's time.
 */
final class ConnectionLimiter {
    static final int MAX = 8;

    /** More would shorten the wait for a round trip by less than the smaller batches cost both sides. */
    private static final int SHARES = 4;

    private static final long FAR_NANOS = MICROSECONDS.toNanos(500);
    private static final long SILENT_NANOS = MILLISECONDS.toNanos(40);
    private static final long LONGEST_SILENT_NANOS = MILLISECONDS.toNanos(250);
    private static final long WINDOW_NANOS = MILLISECONDS.toNanos(1000);
    private static final long PAUSE_AFTER_REFUSAL_NANOS = MILLISECONDS.toNanos(1000);

    /** Longer while the server is slow, as when all its clients come back at once: more connections would make that worse. */
    private long silentNanos = SILENT_NANOS;

    private long fastestTrip;
    private long fastestInWindow = Long.MAX_VALUE;
    private long windowEndsAt;
    private long noExtrasUntil;

    /**
     * The earliest time for another round trip; {@code Long.MAX_VALUE} if one has to end first.
     *
     * @param busy how many are under way
     * @param lastSentAt when the latest of those began
     * @param inFlight how many requests they carry
     * @param queued how many the next would carry
     */
    long nextFreeAt(int busy, long lastSentAt, int inFlight, int queued) {
        if (busy == 0) {
            return 0;
        }
        if (busy >= MAX) {
            return Long.MAX_VALUE;
        }
        if (!isFar() || lastSentAt >= windowEndsAt) {
            return Math.max(noExtrasUntil, lastSentAt + silentNanos * busy);
        }
        boolean hasItsShare = queued > 0 && (inFlight < MAX || queued >= inFlight / (SHARES - 1.0));
        return Math.max(noExtrasUntil, hasItsShare ? 0 : lastSentAt + fastestTrip / SHARES);
    }

    boolean isFar() {
        return fastestTrip >= FAR_NANOS;
    }

    /** The server has no more connections to give, so asking again at once would only add to its load. */
    void onExtraRefused(long now) {
        noExtrasUntil = now + PAUSE_AFTER_REFUSAL_NANOS;
    }

    void onServerFailed() {
        silentNanos = LONGEST_SILENT_NANOS;
    }

    void recordTrip(long sentAt, long now) {
        silentNanos = Math.max(
                SILENT_NANOS, Math.min(Math.max(4 * (now - sentAt), silentNanos * 3 / 4), LONGEST_SILENT_NANOS));
        fastestInWindow = Math.min(fastestInWindow, now - sentAt);
        fastestTrip = Math.min(fastestTrip, now - sentAt);
        if (now >= windowEndsAt) {
            fastestTrip = windowEndsAt == 0 ? 0 : fastestInWindow;
            fastestInWindow = Long.MAX_VALUE;
            windowEndsAt = now + WINDOW_NANOS;
        }
    }
}
