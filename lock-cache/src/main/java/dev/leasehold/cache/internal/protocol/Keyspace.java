package dev.leasehold.cache.internal.protocol;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.support.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One cache name on one client. On Cluster its keys are spread over a fixed set of slots, which lets reads be combined
 * and bounds the number of channels.
 */
public final class Keyspace {
    private static final int CLUSTER_SHARDS = 64;

    final CacheClient caches;
    final String label;
    final Shard[] shards;
    final FailedChanges failedChanges;
    private final String name;
    private final String escapedName;
    private @Nullable Bloom filter;
    private int users;
    private boolean closed;

    Keyspace(CacheClient caches, String name) {
        this.caches = caches;
        this.name = name;
        label = "cache " + Text.quote(name);
        // A colon would let one cache's keys pass for another's.
        escapedName = name.replace("%", "%25").replace(":", "%3A");
        boolean clustered = caches.redis.keys().slotOf(Text.bytes("a")) != 0;
        shards = new Shard[clustered ? CLUSTER_SHARDS : 1];
        int width = Keys.SLOTS / CLUSTER_SHARDS;
        Arrays.setAll(shards, i -> new Shard(caches, clustered ? i * width + width / 2 : 0, escapedName));
        failedChanges = new FailedChanges(this);
    }

    Keyspace retain() {
        users++;
        return this;
    }

    /** After the last user, and the last failed change, nothing of the cache stays in the client. */
    public void release() {
        users--;
        closeIfUnused();
    }

    void closeIfUnused() {
        if (users == 0 && !closed && failedChanges.isEmpty()) {
            closed = true;
            caches.forget(name);
            Arrays.stream(shards).forEach(Shard::close);
            if (filter != null) {
                filter.generation.close();
            }
        }
    }

    /** A change can end after its cache was closed. What it leaves behind then belongs to the name's next keyspace. */
    void withCurrent(Consumer<Keyspace> step) {
        if (closed) {
            Keyspace current = caches.retain(name);
            step.accept(current);
            current.release();
        } else {
            step.accept(this);
        }
    }

    /** May be called from outside the loop. */
    public Key key(String text) {
        byte[] bytes = Text.bytes(text);
        Shard shard = shardOf(bytes);
        return new Key(text, shard, Keys.join(shard.entryPrefix, bytes));
    }

    /** Names the cache in messages. */
    public String label() {
        return label;
    }

    /** Names one of the ordinary locks that the cache takes. */
    public String lockName(String role) {
        return "leasehold-cache:" + escapedName + ":" + role;
    }

    /** Starts the name of the lock that a write-through holds. The key's {@link KeyHash#text hash} follows. */
    public String writeLockPrefix() {
        return lockName("write:");
    }

    /** Tells {@code onInvalidated} of every key that changes in any process, for as long as it is watching. */
    public void watch(Consumer<String> onInvalidated) {
        for (Shard shard : shards) {
            shard.changes.watch(onInvalidated);
        }
    }

    public void unwatch(Consumer<String> onInvalidated) {
        for (Shard shard : shards) {
            shard.changes.unwatch(onInvalidated);
        }
    }

    /** Makes this client's local levels forget the key. */
    public void dropLocally(String key) {
        shardOf(Text.bytes(key)).changes.onInvalidated(key);
    }

    /** Whether changes are being heard on every shard. May be called from outside the loop. */
    public boolean isHeard() {
        long now = caches.loop.now();
        return Arrays.stream(shards).allMatch(shard -> shard.changes.heardAllSince(shard.changes.epoch(), now));
    }

    /** Groups things by their keys' shards, in order. */
    <T> Collection<List<T>> byShard(List<T> all, Function<T, Key> keyOf) {
        if (shards.length == 1 || all.size() == 1) {
            return List.of(all);
        }
        return all.stream()
                .collect(groupingBy(each -> keyOf.apply(each).shard, LinkedHashMap::new, toList()))
                .values();
    }

    /** Adds at least one key to the Bloom filter that other processes may use, though this one was given none. */
    public void addToAnyFilter(Collection<String> keys, Callback<Boolean> callback) {
        filter().addIfInUse(keys, callback);
    }

    Bloom filter() {
        if (filter == null) {
            filter = new Bloom(this, shardOf(Text.bytes(escapedName)), escapedName);
            if (closed) {
                // A flush can outlast its cache, and nobody would end the subscription.
                filter.generation.close();
            }
        }
        return filter;
    }

    /** Takes from 1 to 1,000 keys. A key is also invalidated when its row is new, so it goes into the filter. */
    void invalidate(List<Key> keys, boolean filtered, Callback<Boolean> callback) {
        Collection<List<Key>> groups = byShard(keys, key -> key);
        Callback<Boolean> each = Callback.afterAll((filtered ? keys.size() : 0) + groups.size(), callback);
        if (filtered) {
            keys.forEach(key -> filter().add(key.text, each));
        }
        for (List<Key> group : groups) {
            byte[][] names = group.stream().map(key -> key.inRedis).toArray(byte[][]::new);
            Shard shard = group.get(0).shard;
            caches.spi.<Reply>retry(
                    attempt -> shard.numbers.send(shard.invalidate, names, Shard.NONE, attempt), each.from(deleted -> {
                        List<?> first = (List<?>) deleted.list().get(0);
                        shard.numbers.learn((Long) first.get(0), (Long) first.get(1));
                        return true;
                    }));
        }
    }

    void clear(boolean voidsFilter, Callback<Boolean> callback) {
        List<Generation> all = new ArrayList<>();
        Arrays.stream(shards).forEach(shard -> all.add(shard.generation));
        if (voidsFilter) {
            all.add(filter().generation);
        }
        Callback<Boolean> each = Callback.afterAll(all.size(), callback);
        all.forEach(generation -> caches.spi.retry(generation::clear, each.from(seen -> true)));
    }

    private Shard shardOf(byte[] key) {
        return shards[caches.redis.keys().slotOf(key) % shards.length];
    }
}
