package dev.leasehold.cache.internal.protocol;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.support.Text;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One cache's side of the protocol.
 *
 * <p>A user's {@link Call} has a {@link Lookup} for each key, which starts with a {@link Read}. Lookups that miss join
 * the key's {@link MissQueue}, which claims the {@link RebuildLease}. A grant becomes a {@link Load}, which one caller
 * runs for all. A {@link Write} takes the lease from anyone, and an invalidation deletes it, so an older load cannot
 * store.
 *
 * <p>One rule keeps invalidated values from being served: a lookup takes a value or shares a load only if the load
 * starts after the lookup did, or Redis showed that value or that load's lease to a request sent after the lookup began.
 * {@link Generation} keeps that true when the server goes back to older data.
 */
public final class RedisLevel {
    private static final Logger LOG = LoggerFactory.getLogger(RedisLevel.class);
    private static final long WARNING_PERIOD_NANOS = SECONDS.toNanos(30);

    final CacheClient caches;
    public final Keyspace keyspace;
    final Timing timing;
    final Counters counters = new Counters();
    final @Nullable Bloom filter;
    final Runnable onFilterUnusable;
    final Map<String, Read> reads = new HashMap<>();
    final Map<String, MissQueue> misses = new HashMap<>();
    private long ticks;
    private long nextWarningAt;
    private volatile String lastFailure = "Redis is out of reach, or the load took too long";

    /** Made inside the loop. {@code onFilterUnusable} runs there whenever a lookup finds that it needs a rebuild. */
    public RedisLevel(Keyspace keyspace, Timing timing, boolean filtered, Runnable onFilterUnusable) {
        this.onFilterUnusable = onFilterUnusable;
        this.caches = keyspace.caches;
        this.keyspace = keyspace;
        this.timing = timing;
        filter = filtered ? keyspace.filter() : null;
    }

    public Counters counters() {
        return counters;
    }

    public Optional<Bloom> filter() {
        return Optional.ofNullable(filter);
    }

    /** Why Redis last failed a read or a load's store. May be called from outside the loop. */
    public String lastFailure() {
        return lastFailure;
    }

    /** Names the key in messages. May be called from outside the loop. */
    public String label(Key key) {
        return Text.quote(key.text) + " in " + keyspace.label;
    }

    /** Takes from 1 to 1,000 keys. */
    public void invalidate(List<Key> keys, Callback<Boolean> callback) {
        keyspace.invalidate(keys, filter != null, afterChange(keys, callback));
    }

    /** Remembers the keys as failed changes, without asking Redis first. */
    public void invalidateLater(List<Key> keys) {
        List<String> texts = keys.stream().map(Key::text).toList();
        keyspace.withCurrent(current -> {
            current.failedChanges.add(texts, filter != null);
            texts.forEach(current::dropLocally);
        });
    }

    public void put(Key key, Content content, Callback<Boolean> callback) {
        keyspace.failedChanges.replace(key.text, done -> Write.put(this, key, content, done), callback);
    }

    /** Starts a write-through: until it is committed, the old value is served but no load can store. */
    public void beginWrite(Key key, Callback<Write> callback) {
        Write.begin(this, key, callback);
    }

    public void clear(Callback<Boolean> callback) {
        Consumer<Keyspace> tellLocalLevels =
                current -> Arrays.stream(current.shards).forEach(shard -> shard.changes.startEpoch());
        Runnable remember = () -> keyspace.withCurrent(current -> current.failedChanges.addAllKeys());
        keyspace.clear(false, afterChange(callback, tellLocalLevels, remember));
    }

    /** To be called before a shard is read or written. */
    Shard useShard(Shard shard) {
        shard.generation.keepFor(timing.generationMillis(timing.ttl()));
        return shard;
    }

    /** Adds the key to the filter, if there is one. */
    void admit(Key key, Callback<Boolean> callback) {
        if (filter == null) {
            callback.onAnswer(true);
        } else {
            filter.add(key.text, callback);
        }
    }

    /** Tells this client's local levels before the caller. A change that fails is remembered as an invalidation. */
    <T> Callback<T> afterChange(List<Key> keys, Callback<T> callback) {
        return afterChange(
                callback, current -> keys.forEach(key -> current.dropLocally(key.text)), () -> invalidateLater(keys));
    }

    private <T> Callback<T> afterChange(Callback<T> callback, Consumer<Keyspace> tellLocalLevels, Runnable remember) {
        return Callback.of(
                answer -> {
                    keyspace.withCurrent(tellLocalLevels);
                    callback.onAnswer(answer);
                },
                failure -> {
                    counters.redisFailures.increment();
                    remember.run();
                    keyspace.withCurrent(tellLocalLevels);
                    callback.onFailure(failure);
                });
    }

    MissQueue missQueue(Key key) {
        return misses.computeIfAbsent(key.text, text -> new MissQueue(this, key));
    }

    /** Orders the starts of lookups and loads. */
    long tick() {
        return ++ticks;
    }

    /** For a failure that no caller is told of. */
    void noteFailure(Failure failure) {
        counters.redisFailures.increment();
        lastFailure = failure.message();
        if (caches.loop.now() >= nextWarningAt && !caches.spi.isClosed()) {
            nextWarningAt = caches.loop.now() + WARNING_PERIOD_NANOS;
            caches.loop.log(() -> LOG.warn("The {} goes on without Redis: {}", keyspace.label, failure.message()));
        }
    }
}
