package dev.leasehold.internal.lock;

import dev.leasehold.internal.redis.Callback;
import java.util.Optional;

/**
 * Who decides who holds a name: one Redis deployment, or a quorum of them. Used inside the loop. Each call is one
 * attempt, and is safe to repeat; waiting, retrying and validity are the {@link Engine}'s.
 */
public interface Store {
    /** Grants the claim, confirms that it is granted, or with {@code queue} keeps its place among the waiters. */
    void acquire(Claim claim, boolean queue, Callback<Answer> callback);

    /** Extends the claim to its full lease time if it still holds. */
    void renew(Claim claim, Callback<Renewal> callback);

    /** Ends the claim, held or queued. Answers false only if it is certain that the claim did not hold the lock. */
    void release(Claim claim, Callback<Boolean> callback);

    /** As {@link #release}, but the name stays taken for {@code millis}, with no lease on it. A mutex offers this. */
    default void park(Claim claim, long millis, Callback<Boolean> callback) {
        throw new UnsupportedOperationException("Only a mutex can be parked");
    }

    /** Answers empty if nobody holds the name. */
    void inspect(String name, Callback<Optional<Holding>> callback);

    /** Whether a grant excludes all others, so that local waiters need not ask while it lasts. */
    default boolean isExclusive() {
        return true;
    }

    /** {@code asOf} is the loop time from which a renewed lease counts. */
    record Renewal(boolean held, long asOf) {}

    /** {@code millisLeft} is negative for a key with no expiry. */
    record Holding(Owner owner, long millisLeft, int waiters) {}
}
