package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads that are believed only once the server has shown its {@link Generation}. A proxy can hide a failover, so the
 * check has to run after the read. It travels behind it in the same round trip, and one serves a whole batch.
 */
final class CheckedRead {
    private static final Script CONFIRM = Script.of(CacheLua.file("cache-server"), CacheLua.file("cache-confirm"));

    private final Generation generation;
    private final CacheClient caches;
    private final Operation read;

    /** Its own, so that the transport does not merge it with a check that is ahead of this kind of read. */
    private final Operation confirm;

    private @Nullable SharedCheck latest;

    CheckedRead(Generation generation, Operation read) {
        this.generation = generation;
        this.read = read;
        caches = generation.caches;
        confirm = Operation.of(CONFIRM, generation.slot, new byte[][] {generation.key}, Shard.NONE);
    }

    /** Sends the read once, and returns its request. Pass the answer to {@link #generationOf}. */
    Request send(byte[][] keys, byte[][] args, Callback<Result> callback) {
        Result result = new Result();
        Callback<Result> both = Callback.afterAll(2, callback);
        Request request = new Request(read, keys, args, both.from(result::withReply));
        caches.redis.send(request);
        check(both.from(result::withCheck));
        return request;
    }

    /** Answers the generation by which to judge the result: at once, unless its check failed or came too early. */
    void generationOf(Result result, Callback<Long> callback) {
        if (result.generation != 0) {
            callback.onAnswer(result.generation);
        } else {
            generation.check(callback);
        }
    }

    private void check(Callback<Generation.Seen> callback) {
        if (generation.needsFullCheck()) {
            generation.send(Generation.Action.CHECK, callback);
            return;
        }
        if (latest == null || latest.request.isSent()) {
            latest = new SharedCheck();
            caches.redis.send(latest.request);
        }
        latest.callbacks.add(callback);
    }

    /** One attempt's answers. */
    final class Result {
        private @Nullable Reply reply;
        private long answeredAt;
        private long generation;

        Reply reply() {
            return Objects.requireNonNull(reply);
        }

        private Result withReply(Reply answer) {
            reply = answer;
            answeredAt = caches.loop.now();
            return this;
        }

        private Result withCheck(Generation.Seen check) {
            // Later in the same pipeline, or sent once the read had been answered.
            if (reply != null && (check.asOf() == reply.asOf() || check.asOf() >= answeredAt)) {
                generation = check.generation();
            }
            return this;
        }
    }

    private final class SharedCheck implements Callback<Reply> {
        final List<Callback<Generation.Seen>> callbacks = new ArrayList<>(2);
        final Request request =
                new Request(confirm, Shard.NONE, new byte[][] {Text.bytes(generation.term())}, this).confirmed();

        @Override
        public void onAnswer(Reply reply) {
            Generation.Seen seen = new Generation.Seen(reply.number(), reply.asOf(), false);
            finish().forEach(callback -> callback.onAnswer(seen));
        }

        @Override
        public void onFailure(Failure failure) {
            finish().forEach(callback -> callback.onFailure(failure));
        }

        private List<Callback<Generation.Seen>> finish() {
            if (latest == this) {
                latest = null;
            }
            return callbacks;
        }
    }
}
