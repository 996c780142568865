package dev.leasehold.cache.internal.protocol;

import java.time.Duration;

/**
 * How long entries and waits last.
 *
 * @param jitter the largest share by which a time to live is shortened
 * @param absentTtl zero if absence is not cached
 */
public record Timing(
        Duration ttl,
        Duration absentTtl,
        double jitter,
        Duration refreshAhead,
        Duration staleWhileRefreshing,
        Duration staleOnError,
        Duration maxWait,
        Duration loadTimeout) {

    long freshMillis(Content content, long random) {
        long millis = content.ttl().toMillis();
        return millis - Math.floorMod(random, (long) (millis * jitter) + 1);
    }

    /** How long a generation has to last after a load begins, so as to outlast the entry. */
    long generationMillis(Duration entryTtl) {
        return loadTimeout.toMillis() + entryTtl.toMillis() + staleMillis(false);
    }

    /** How long Redis keeps an entry. Even an absence that is not to be cached replaces the value before it. */
    long keepMillis(long freshMillis, boolean absent) {
        return Math.max(1, freshMillis + staleMillis(absent));
    }

    /** How long Redis keeps an entry after it has gone stale. */
    private long staleMillis(boolean absent) {
        return absent ? 0 : Math.max(staleWhileRefreshing.toMillis(), staleOnError.toMillis());
    }
}
