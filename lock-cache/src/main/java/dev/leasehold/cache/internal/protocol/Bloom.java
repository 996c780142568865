package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Lua;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A cache's Bloom filter in Redis. It is one key, so it is either whole or missing. It has a {@link Generation} of its
 * own, and admits every key while it is missing or void.
 */
public final class Bloom {
    public static final int HEADER_BYTES = 64;

    private static final Script FILTER = Script.of(CacheLua.file("cache-filter"));
    private static final Script BEGIN = Script.of(Lua.TOKENS, CacheLua.file("cache-filter-begin"));
    private static final Script FINISH = Script.of(CacheLua.file("cache-filter-finish"));
    private static final Script EXISTS = Script.of(CacheLua.file("cache-filter-exists"));
    private static final byte[] LONGEST_REBUILD_MILLIS = Text.bytes(TimeUnit.DAYS.toMillis(1));

    /** What the filter says of a key. */
    public enum Membership {
        POSSIBLE,
        ABSENT,
        /** The filter needs a rebuild. */
        UNKNOWN
    }

    /** A rebuild in progress. */
    public static final class Rebuild {
        private final byte[] header;
        private final long generation;

        private Rebuild(byte[] header, long generation) {
            this.header = header;
            this.generation = generation;
        }
    }

    public final UnfinishedWrites writes;
    final Generation generation;
    private final Keyspace keyspace;
    private final CacheClient caches;
    private final int slot;
    private final byte[] current;
    private final byte[] next;
    private final CheckedRead test;
    private final Addition addToCurrent;
    private final Addition addToNext;

    Bloom(Keyspace keyspace, Shard home, String name) {
        this.keyspace = keyspace;
        caches = keyspace.caches;
        slot = home.slot;
        Keys keys = caches.redis.keys();
        current = keys.beside(slot, "cache-filter:" + name);
        next = keys.beside(slot, "cache-filter-next:" + name);
        generation = new Generation(caches, slot, keys.beside(slot, "cache-filter-generation:" + name), home.channel);
        writes = new UnfinishedWrites(generation, keys.beside(slot, "cache-filter-writes:" + name));
        test = new CheckedRead(generation, operation(0, current));
        addToCurrent = addition(current);
        addToNext = addition(next);
    }

    public void test(String key, Callback<Membership> callback) {
        if (keyspace.failedChanges.covers(key)) {
            caches.loop.next(() -> callback.onAnswer(Membership.POSSIBLE));
            return;
        }
        byte[][] args = hashes(key);
        Consumer<CheckedRead.Result> onTested = result -> {
            long signed = result.reply().number();
            test.generationOf(result, callback.from(valid -> {
                if (Math.abs(signed) < valid) {
                    return Membership.UNKNOWN;
                }
                return signed < 0 ? Membership.ABSENT : Membership.POSSIBLE;
            }));
        };
        caches.spi.retry(attempt -> test.send(Shard.NONE, args, attempt), Callback.of(onTested, callback::onFailure));
    }

    /** As {@link #add}, and an addition that fails is made when Redis is back. */
    public void addOrRemember(String key, Callback<Boolean> callback) {
        add(key, Callback.of(callback::onAnswer, failure -> {
            addLater(List.of(key));
            callback.onFailure(failure);
        }));
    }

    /** Remembers the keys as failed additions, without asking Redis first. */
    public void addLater(List<String> keys) {
        keyspace.withCurrent(open -> open.failedChanges.add(keys, true));
    }

    /** The next filter comes first: whenever it replaces the current one, one of the two requests has covered it. */
    public void add(String key, Callback<Boolean> callback) {
        byte[][] args = hashes(key);
        Consumer<Reply> thenCurrent = added -> change(addToCurrent, args, callback.from(reply -> true));
        change(addToNext, args, Callback.of(thenCurrent, callback::onFailure));
    }

    /** Adds the keys of committed rows if any process has built a filter or is building one. A later one lists them. */
    void addIfInUse(Collection<String> keys, Callback<Boolean> callback) {
        Consumer<Reply> onChecked = found -> {
            if (found.number() == 0) {
                callback.onAnswer(true);
            } else {
                Callback<Boolean> each = Callback.afterAll(keys.size(), callback);
                keys.forEach(key -> add(key, each));
            }
        };
        byte[][] both = {current, next};
        caches.spi.retry(
                attempt -> caches.redis.send(new Request(Operation.of(EXISTS, slot), both, Shard.NONE, attempt)),
                Callback.of(onChecked, callback::onFailure));
    }

    /** One attempt to start collecting additions for a rebuild. */
    public void begin(int bits, int hashes, Callback<Rebuild> callback) {
        generation.keepForEver();
        Consumer<Generation.Seen> onChecked = seen -> {
            byte[][] args = {Text.bytes(bits), Text.bytes(hashes), Text.bytes(seen.generation()), LONGEST_REBUILD_MILLIS
            };
            Callback<Reply> onReply = callback.from(
                    reply -> new Rebuild((byte[]) Objects.requireNonNull(reply.value()), seen.generation()));
            caches.redis.send(new Request(Operation.of(BEGIN, slot), new byte[][] {next}, args, onReply));
        };
        generation.send(Generation.Action.CHECK, Callback.of(onChecked, callback::onFailure));
    }

    /** One attempt to end a rebuild, or with an empty bitmap to give it up. Answers false if additions were lost. */
    public void finish(Rebuild rebuild, byte[] bitmap, Callback<Boolean> callback) {
        Consumer<Reply> onFinished = reply -> generation.send(
                Generation.Action.CHECK,
                callback.from(seen -> reply.number() == 1 && rebuild.generation >= seen.generation()));
        caches.redis.send(new Request(
                Operation.of(FINISH, slot),
                new byte[][] {current, next},
                new byte[][] {rebuild.header, bitmap},
                Callback.of(onFinished, callback::onFailure)));
    }

    private record Addition(Operation besideGeneration, Operation alone) {}

    private Addition addition(byte[] filter) {
        return new Addition(operation(1, filter, generation.key), operation(1, filter));
    }

    private Operation operation(int adding, byte[]... keys) {
        return Operation.of(FILTER, slot, keys, new byte[][] {Text.bytes(adding)});
    }

    private void change(Addition add, byte[][] args, Callback<Reply> callback) {
        caches.spi.retry(
                attempt -> generation.changeBeside(
                        add.besideGeneration, add.alone, Shard.NONE, args, reply -> reply.number() != 0, attempt),
                callback);
    }

    private static byte[][] hashes(String key) {
        KeyHash hash = KeyHash.of(key);
        return new byte[][] {Text.bytes(hash.first()), Text.bytes(hash.second())};
    }
}
