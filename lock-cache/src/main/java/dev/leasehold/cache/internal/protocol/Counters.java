package dev.leasehold.cache.internal.protocol;

import dev.leasehold.cache.CacheStats;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/** One cache's statistics, as {@code CacheStats} describes them. Safe to use outside the loop. */
public final class Counters {
    public final LongAdder localHits = new LongAdder();
    public final LongAdder redisHits = new LongAdder();
    public final LongAdder staleHits = new LongAdder();
    public final LongAdder misses = new LongAdder();
    public final LongAdder filtered = new LongAdder();
    public final LongAdder mergedWaits = new LongAdder();
    public final LongAdder loads = new LongAdder();
    public final LongAdder loadNanos = new LongAdder();
    public final LongAdder loadFailures = new LongAdder();
    public final LongAdder rejectedLoads = new LongAdder();
    public final LongAdder timeouts = new LongAdder();
    public final LongAdder redisFailures = new LongAdder();
    public final LongAdder badEntries = new LongAdder();
    public final LongAdder fallbacks = new LongAdder();

    /** Counts a key that the local level did not have. */
    public void count(Found.Source source) {
        (source == Found.Source.REDIS || source == Found.Source.STALE ? redisHits : misses).increment();
        switch (source) {
            case STALE -> staleHits.increment();
            case SHARED, AWAITED -> mergedWaits.increment();
            case FILTERED -> filtered.increment();
            default -> {}
        }
    }

    public CacheStats snapshot() {
        return new CacheStats(
                localHits.sum(),
                redisHits.sum(),
                staleHits.sum(),
                misses.sum(),
                filtered.sum(),
                mergedWaits.sum(),
                loads.sum(),
                Duration.ofNanos(loadNanos.sum()),
                loadFailures.sum(),
                rejectedLoads.sum(),
                timeouts.sum(),
                redisFailures.sum(),
                badEntries.sum(),
                fallbacks.sum());
    }
}
