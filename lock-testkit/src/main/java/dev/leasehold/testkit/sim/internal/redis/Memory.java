package dev.leasehold.testkit.sim.internal.redis;

import java.util.function.Predicate;

/** A process's limit on memory. Sizes are not modelled: a fault says when memory is full and which keys go. */
public final class Memory {
    public static final String NO_EVICTION = "noeviction";

    private static final long LIMIT_BYTES = 100 << 20;

    private final RedisModel redis;
    private String policy = NO_EVICTION;
    private boolean limited;
    private boolean full;
    private long evictedKeys;

    Memory(RedisModel redis) {
        this.redis = redis;
    }

    /** Sets {@code maxmemory} and {@code maxmemory-policy}. */
    public void limit(String newPolicy) {
        limited = true;
        policy = newPolicy;
    }

    /** Takes the settings of the process that this one replaces. */
    void configureAs(Memory other) {
        limited = other.limited;
        policy = other.policy;
    }

    /** While memory is full, commands that could take more are refused. */
    public void setFull(boolean isFull) {
        limited |= isFull;
        full = isFull;
    }

    /** Evicts those of the chosen keys that the policy allows, and one of another application's. */
    public void evict(Predicate<String> chosen) {
        if (policy.equals(NO_EVICTION) || redis.isReplica()) {
            return;
        }
        int count = 0;
        for (String key : redis.keys()) {
            boolean allowed = policy.startsWith("allkeys") || KeyCommands.millisLeft(redis.data, key) >= 0;
            if (allowed && chosen.test(key) && redis.data.remove(key)) {
                count++;
            }
        }
        evictedKeys += count + 1;
    }

    public boolean isFull() {
        return full;
    }

    long evictedKeys() {
        return evictedKeys;
    }

    String info() {
        return "# Memory\r\nused_memory:" + (full ? LIMIT_BYTES + 1 : LIMIT_BYTES / 100) + "\r\nmaxmemory:"
                + (limited ? LIMIT_BYTES : 0) + "\r\nmaxmemory_policy:" + policy + "\r\n";
    }
}
