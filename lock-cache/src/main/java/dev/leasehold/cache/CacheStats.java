package dev.leasehold.cache;

import java.time.Duration;

/**
 * What one {@link GuardedCache} has done since it was built. Each key that a caller asks for counts once as a local
 * hit, a Redis hit or a miss. Cached absence is a hit.
 *
 * @param localHits keys answered from the local level
 * @param redisHits keys answered from Redis with no wait
 * @param staleHits values served after their time to live, during a refresh or after a failed load
 * @param misses keys that neither level had
 * @param filtered misses that the Bloom filter answered
 * @param mergedWaits misses that another caller's load answered, in this process or another
 * @param loads calls of a loader; a bulk call counts once
 * @param loadTime the time spent in them
 * @param loadFailures those of them that failed
 * @param rejectedLoads loads that the breaker or the cap refused
 * @param timeouts waits and loads that ran out of time
 * @param redisFailures requests that Redis did not answer, or refused
 * @param badEntries reads of an entry that could not be decoded
 * @param fallbacks times that the fallback value was served
 */
public record CacheStats(
        long localHits,
        long redisHits,
        long staleHits,
        long misses,
        long filtered,
        long mergedWaits,
        long loads,
        Duration loadTime,
        long loadFailures,
        long rejectedLoads,
        long timeouts,
        long redisFailures,
        long badEntries,
        long fallbacks) {}
