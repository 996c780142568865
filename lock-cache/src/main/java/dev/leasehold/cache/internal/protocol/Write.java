package dev.leasehold.cache.internal.protocol;

import dev.leasehold.cache.internal.protocol.RebuildLease.Begun;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A value on its way in from a user. A write takes the key's lease from anyone, and later stores under that lease. So
 * does a put that {@link ChangeNumbers} cannot tell from a late copy of itself.
 */
public final class Write {
    private final RedisLevel level;
    private final Key key;
    private final RebuildLease lease;
    private final long generation;
    private final Consumer<Runnable> endRecord;

    private Write(RedisLevel level, Key key, RebuildLease lease, long generation, Consumer<Runnable> endRecord) {
        this.level = level;
        this.key = key;
        this.lease = lease;
        this.generation = generation;
        this.endRecord = endRecord;
    }

    static void put(RedisLevel level, Key key, Content content, Callback<Boolean> callback) {
        Callback<Boolean> both = Callback.afterAll(2, level.afterChange(List.of(key), callback));
        level.admit(key, both);
        key.shard.generation.keepFor(level.timing.generationMillis(content.ttl()));
        Consumer<Begun> onBegun = begun -> {
            RebuildLease lease = begun.lease();
            if (lease == null) {
                both.onAnswer(true);
            } else {
                lease.store(level.timing, begun.generation(), content, both.from(freshUntil -> true));
            }
        };
        start(level, key, content, Callback.of(onBegun, both::onFailure));
    }

    /** Should this process die after the database's commit, the filter and every later one must know a new row. */
    static void begin(RedisLevel level, Key key, Callback<Write> callback) {
        Bloom filter = level.filter;
        if (filter == null) {
            claim(level, key, Runnable::run, callback);
            return;
        }
        String record = filter.writes.newRecord(key);
        Consumer<Runnable> endRecord = then -> filter.writes.end(record, then);
        Consumer<Failure> onFailure = failure -> {
            endRecord.accept(() -> {});
            callback.onFailure(failure);
        };
        Consumer<Boolean> thenClaim = added -> claim(level, key, endRecord, Callback.of(callback::onAnswer, onFailure));
        // In this order, a rebuild that misses the record has begun in time to collect the addition.
        filter.writes.begin(
                record, Callback.of(recorded -> filter.add(key.text, Callback.of(thenClaim, onFailure)), onFailure));
    }

    private static void claim(RedisLevel level, Key key, Consumer<Runnable> endRecord, Callback<Write> callback) {
        Callback<Write> done = level.afterChange(List.of(key), callback);
        start(
                level,
                key,
                null,
                done.from(begun ->
                        new Write(level, key, Objects.requireNonNull(begun.lease()), begun.generation(), endRecord)));
    }

    /** Answers with the generation under which to store, if there is a lease. */
    private static void start(RedisLevel level, Key key, @Nullable Content content, Callback<Begun> callback) {
        Generation generation = level.useShard(key.shard).generation;
        // The check keeps the generation's key alive. It travels with the change, whose outcome does not depend on it.
        generation.checkIfDue();
        Consumer<Begun> onBegun = begun -> {
            RebuildLease lease = begun.lease();
            if (lease == null || generation.wasChecked(begun.generation())) {
                callback.onAnswer(begun);
                return;
            }
            generation.check(Callback.of(checked -> callback.onAnswer(new Begun(lease, checked)), failure -> {
                lease.release(() -> {});
                callback.onFailure(failure);
            }));
        };
        RebuildLease.beginChange(key, level.timing, content, Callback.of(onBegun, callback::onFailure));
    }

    /** Stores the value, unless a later change has taken the lease. */
    public void commit(Content content, Callback<Boolean> callback) {
        Callback<Boolean> all = Callback.afterAll(3, level.afterChange(List.of(key), callback));
        endRecord.accept(() -> all.onAnswer(true));
        level.admit(key, all);
        Consumer<Long> onStored = freshUntil -> {
            if (freshUntil == Found.NOT_STORED) {
                // Whatever is there now may have been loaded before the database write ended.
                level.keyspace.invalidate(List.of(key), false, all);
            } else {
                all.onAnswer(true);
            }
        };
        lease.store(level.timing, generation, content, Callback.of(onStored, all::onFailure));
    }

    /** For a database write that failed, and so may or may not have happened. */
    public void abort(Callback<Boolean> callback) {
        Callback<Boolean> all = Callback.afterAll(3, callback);
        endRecord.accept(() -> all.onAnswer(true));
        lease.release(() -> all.onAnswer(true));
        level.invalidate(List.of(key), all);
    }
}
