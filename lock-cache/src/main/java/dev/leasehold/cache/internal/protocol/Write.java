package dev.leasehold.cache.internal.protocol;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Failure;
import org.jspecify.annotations.Nullable;

/**
 * A value on its way in from a user. It first takes the key's lease from anyone, then stores under that lease. A plain
 * SET would be one request fewer, but a late copy of it could bring back a value that has since been invalidated.
 */
public final class Write {
    private static final byte[] DROP_OLD = Text.bytes("put");
    private static final byte[] KEEP_OLD = Text.bytes("write");

    private final RedisLevel level;
    private final Key key;
    private final boolean keepsOld;
    private final RebuildLease lease;
    private final long generation;

    private Write(RedisLevel level, Key key, boolean keepsOld, RebuildLease lease, long generation) {
        this.level = level;
        this.key = key;
        this.keepsOld = keepsOld;
        this.lease = lease;
        this.generation = generation;
    }

    static void begin(RedisLevel level, Key key, boolean keepsOld, Callback<Write> callback) {
        Callback<Write> done = level.afterChange(callback, () -> key.shard.feed.onInvalidated(key.text));
        // The lease has to be released if only the generation fails, so that failure travels as an answer.
        Both<Result, Verdict> both = new Both<>(
                (read, verdict) -> {
                    RebuildLease lease = (RebuildLease) verdict;
                    if (read.failure == null) {
                        done.onAnswer(new Write(level, key, keepsOld, lease, read.generation));
                    } else {
                        lease.release(() -> {});
                        done.onFailure(read.failure);
                    }
                },
                done::onFailure);
        level.hub.<Long>ask(
                key.shard::readGeneration,
                Callback.of(
                        generation -> both.first().onAnswer(new Result(generation, null)),
                        failure -> both.first().onAnswer(new Result(0, failure))));
        RebuildLease.bid(key, 0, keepsOld ? KEEP_OLD : DROP_OLD, both.second());
    }

    /** Stores the value, unless a later change has taken the lease. */
    public void commit(byte[] payload, Callback<Boolean> callback) {
        Callback<Boolean> done = level.afterChange(callback, () -> key.shard.feed.onInvalidated(key.text));
        Both<Boolean, Long> both = new Both<>(
                (admitted, freshUntil) -> {
                    if (keepsOld && freshUntil == Found.NOT_STORED) {
                        // Whatever is there now may have been loaded before the database write ended.
                        level.invalidate(key, callback);
                    } else {
                        done.onAnswer(true);
                    }
                },
                done::onFailure);
        level.admit(key, both.first());
        lease.store(level.timing, generation, payload, both.second());
    }

    /** For a database write that failed, and so may or may not have happened. */
    public void abort(Callback<Boolean> callback) {
        lease.release(() -> {});
        level.invalidate(key, callback);
    }

    private record Result(long generation, @Nullable Failure failure) {}
}
