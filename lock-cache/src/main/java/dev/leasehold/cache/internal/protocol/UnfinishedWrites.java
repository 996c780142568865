package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Lua;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import java.util.List;

/**
 * The keys whose database write has begun and not ended. A rebuild of the {@link Bloom} filter includes them, because
 * such a write may commit after the listing and its process then die. A writer that has lost its lock can still
 * commit, so a record has no expiry. It is {@code <key hash> <owner>}.
 */
public final class UnfinishedWrites {
    private static final Script SCRIPT = Script.of(Lua.TOKENS, CacheLua.file("cache-filter-writes"));

    private final Generation generation;
    private final CacheClient caches;
    private final Operation operation;

    UnfinishedWrites(Generation generation, byte[] key) {
        this.generation = generation;
        caches = generation.caches;
        operation = Operation.of(SCRIPT, generation.slot, new byte[][] {key}, Shard.NONE);
    }

    String newRecord(Key key) {
        return KeyHash.of(key.text).text() + " "
                + Text.string(caches.spi.newOwner().bytes());
    }

    void begin(String record, Callback<Boolean> callback) {
        caches.spi.<Reply>retry(
                attempt -> generation.change(operation, Shard.NONE, arguments("begin", record), attempt),
                callback.from(reply -> true));
    }

    /** Never fails: a record that stays only makes the filter admit one more key. */
    void end(String record, Runnable then) {
        send("end", record, Callback.of(reply -> then.run(), failure -> then.run()));
    }

    public void list(Callback<List<KeyHash>> callback) {
        send(
                "list",
                "",
                callback.from(reply -> reply.list().stream()
                        .map(record ->
                                KeyHash.parse(Text.string((byte[]) record).split(" ", 2)[0]))
                        .toList()));
    }

    private void send(String action, String record, Callback<Reply> callback) {
        caches.spi.retry(
                attempt -> caches.redis.send(
                        new Request(operation, Shard.NONE, arguments(action, record), attempt).confirmed()),
                callback);
    }

    private static byte[][] arguments(String action, String record) {
        return new byte[][] {Text.bytes(action), Text.bytes(record)};
    }
}
