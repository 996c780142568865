package dev.leasehold.cache.internal.protocol;

import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Failure;
import dev.leasehold.internal.redis.Reply;
import dev.leasehold.internal.redis.Request;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One read of an entry and its generation. Lookups share it only until it is sent: after that, it could have run before
 * an invalidation that returned before they began.
 */
final class Read implements Callback<Read.Seen> {
    private static final Logger LOG = LoggerFactory.getLogger(Read.class);

    private final RedisLevel level;
    private final Key key;
    private final List<Lookup> lookups = new ArrayList<>(2);
    private @Nullable Request ofEntry;
    private @Nullable Request ofGeneration;

    private Read(RedisLevel level, Key key) {
        this.level = level;
        this.key = key;
    }

    static void start(RedisLevel level, Lookup lookup) {
        Read read = level.reads.get(lookup.key.text);
        if (read == null || !isQueued(read.ofEntry) || !isQueued(read.ofGeneration)) {
            read = new Read(level, lookup.key);
            level.reads.put(lookup.key.text, read);
            level.hub.ask(read::attempt, read);
        }
        read.lookups.add(lookup);
    }

    private static boolean isQueued(@Nullable Request request) {
        return request != null && !request.isSent();
    }

    private void attempt(Callback<Seen> callback) {
        Both<Long, Reply> both = new Both<>(
                (generation, reply) -> callback.onAnswer(new Seen(generation, parse(reply))), callback::onFailure);
        Request generation = key.shard.readGeneration(both.first());
        Request entry = new Request(key.shard.get, key.inRedis, Shard.NONE, both.second());
        level.hub.redis.send(entry);
        // Any attempt may give the answer, so the first is the one that must not have left.
        if (ofEntry == null) {
            ofEntry = entry;
            ofGeneration = generation;
        }
    }

    private @Nullable Entry parse(Reply reply) {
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

    @Override
    public void onAnswer(Seen seen) {
        level.reads.remove(key.text, this);
        lookups.forEach(lookup -> lookup.onRead(seen.generation, seen.entry));
    }

    @Override
    public void onFailure(Failure failure) {
        level.reads.remove(key.text, this);
        level.noteFailure(failure);
        lookups.forEach(Lookup::onRedisFailed);
    }

    record Seen(long generation, @Nullable Entry entry) {}
}
