package dev.leasehold.cache.internal.protocol;

import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Failure;
import dev.leasehold.internal.redis.Reply;
import dev.leasehold.internal.redis.Request;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One read of some entries of a shard, and of its generation. Lookups share the read of a single key only until it is
 * sent: after that, it could have run before an invalidation that returned before they began.
 */
final class Read {
    private static final Logger LOG = LoggerFactory.getLogger(Read.class);

    private final RedisLevel level;
    private final List<Lookup> lookups;

    /** The first so many lookups have a key each. Any others share the only one. */
    private final int keys;

    private @Nullable Request ofEntry;
    private @Nullable Request ofGeneration;

    private Read(RedisLevel level, List<Lookup> lookups) {
        this.level = level;
        this.lookups = lookups;
        keys = lookups.size();
    }

    static void start(RedisLevel level, Lookup lookup) {
        Read read = level.reads.get(lookup.key.text);
        if (read != null && isQueued(read.ofEntry) && isQueued(read.ofGeneration)) {
            read.lookups.add(lookup);
            return;
        }
        read = new Read(level, new ArrayList<>(List.of(lookup)));
        level.reads.put(lookup.key.text, read);
        read.send();
    }

    static void startAll(RedisLevel level, List<Lookup> lookups) {
        if (lookups.size() == 1) {
            start(level, lookups.get(0));
            return;
        }
        Map<Shard, List<Lookup>> byShard = new LinkedHashMap<>();
        for (Lookup lookup : lookups) {
            byShard.computeIfAbsent(lookup.key.shard, shard -> new ArrayList<>())
                    .add(lookup);
        }
        byShard.values().forEach(together -> new Read(level, together).send());
    }

    private static boolean isQueued(@Nullable Request request) {
        return request != null && !request.isSent();
    }

    private void send() {
        level.hub.ask(this::attempt, Callback.of(this::onSeen, this::onFailure));
    }

    private void attempt(Callback<Seen> callback) {
        Shard shard = lookups.get(0).key.shard;
        Seen seen = new Seen(callback);
        if (ofEntry != null) {
            // The first attempt may have failed without leaving, and so says nothing about this one.
            level.reads.remove(lookups.get(0).key.text, this);
        }
        ofGeneration = shard.readGeneration(Callback.of(seen::takeGeneration, seen::fail));
        for (int i = 0; i < keys; i++) {
            ofEntry = new Request(shard.get, lookups.get(i).key.inRedis, Shard.NONE, seen.entry(i));
            level.hub.redis.send(ofEntry);
        }
    }

    private void onSeen(Seen seen) {
        level.reads.remove(lookups.get(0).key.text, this);
        for (int i = 0; i < lookups.size(); i++) {
            lookups.get(i).onRead(seen.generation, seen.entries[Math.min(i, keys - 1)]);
        }
    }

    private void onFailure(Failure failure) {
        level.reads.remove(lookups.get(0).key.text, this);
        level.noteFailure(failure);
        lookups.forEach(Lookup::onRedisFailed);
    }

    private @Nullable Entry parse(Key key, Reply reply) {
        if (!(reply.value() instanceof byte[] raw)) {
            return null;
        }
        Entry entry = Entry.parse(raw);
        if (entry == null) {
            level.counters.badEntries.increment();
            level.hub.loop.log(
                    () -> LOG.warn("The entry for {} has an unknown format, and counts as a miss", level.label(key)));
        }
        return entry;
    }

    /** Collects one attempt's answers. */
    private final class Seen {
        final @Nullable Entry[] entries = new Entry[keys];
        long generation;
        private final Callback<Seen> callback;
        private int missing = keys + 1;
        private boolean failed;

        Seen(Callback<Seen> callback) {
            this.callback = callback;
        }

        Callback<Reply> entry(int index) {
            return new Callback<>() {
                @Override
                public void onAnswer(Reply reply) {
                    entries[index] = parse(lookups.get(index).key, reply);
                    countDown();
                }

                @Override
                public void onFailure(Failure failure) {
                    fail(failure);
                }
            };
        }

        void takeGeneration(long number) {
            generation = number;
            countDown();
        }

        void fail(Failure failure) {
            if (!failed) {
                failed = true;
                callback.onFailure(failure);
            }
        }

        private void countDown() {
            if (--missing == 0) {
                callback.onAnswer(this);
            }
        }
    }
}
