package dev.leasehold.cache.internal.protocol;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Lua;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The number below which a shard's entries, or a Bloom filter, are void. {@code clear()} raises it, and so does a server
 * that may have gone back to older data.
 *
 * <p>Redis stores the generation with the server's <i>term</i>, its replication id. Every read is followed by a check
 * that the term is still the same ({@link CheckedRead}). Whoever first finds another term, even a new client, raises
 * the generation. That is always safe, and leaves the cache cold. A primary that is replaced and then promoted again
 * may keep its term, so its count of promotions is checked too.
 *
 * <p>A failover that lost nothing need not do so. A client that knew the old primary is a <i>witness</i>: it brings its
 * <i>mark</i>, the stamp of the latest change that it knows of. If the new primary has that change, the old generation
 * is restored. If any client brings a mark that the server lacks, the generation is raised for good. A witness cannot
 * have missed a change that was acknowledged and then lost, because {@link #change} ends in one of two ways:
 *
 * <ul>
 *   <li>a replica has the change, and Redis has pushed its stamp to the witnesses in case another is promoted, or
 *   <li>Redis has recorded that changes are <i>unreplicated</i> for the next 10 s, and has pushed that record's stamp
 *       to the witnesses. A new primary that has the record is never restored, and one that lacks it is below the mark.
 * </ul>
 */
final class Generation {
    private static final Script SCRIPT =
            Script.of(Lua.TOKENS, Lua.PUBLISH, CacheLua.file("cache-server"), CacheLua.file("cache-generation"));

    /** How long one full check serves: it sets the clock and extends the key's life. */
    private static final long FULL_CHECK_NANOS = SECONDS.toNanos(2);

    private static final long KEEP_MARGIN_MILLIS = 3000;
    private static final long UNREPLICATED_MARGIN_NANOS = SECONDS.toNanos(1);

    /** {@code cache-generation.lua} explains these. */
    enum Action {
        CHECK,
        CHANGED,
        UNREPLICATED,
        CLEAR
    }

    /** A generation, as of a loop time no later than when it was read. */
    record Seen(long generation, long asOf, boolean replicated) {}

    final CacheClient caches;
    final int slot;
    final byte[] key;
    private final Operation operation;
    private final Map<Action, SharedRequest> unsent = new EnumMap<>(Action.class);
    private @Nullable UnreplicatedChanges pushes;
    private boolean closed;
    private long keepMillis = KEEP_MARGIN_MILLIS;
    private boolean permanent;
    private long nextFullCheckAt;

    // What the latest full check showed.
    private String term = "";
    private long checked;
    private long mark;
    private long clockMicros;
    private long clockAsOf;
    private long unreplicatedUntil;
    private boolean hadNoReplica;
    private boolean isWitness;

    Generation(CacheClient caches, int slot, byte[] key, byte[] changesChannel) {
        this.caches = caches;
        this.slot = slot;
        this.key = key;
        byte[][] channels = {changesChannel, UnreplicatedChanges.channel(caches, slot)};
        operation = Operation.of(SCRIPT, slot, new byte[][] {key}, channels);
    }

    String term() {
        return term;
    }

    boolean needsFullCheck() {
        return caches.loop.now() >= nextFullCheckAt;
    }

    /** Whether the latest full check showed this generation. */
    boolean wasChecked(long generation) {
        return generation != 0 && generation == checked;
    }

    /** Answers the present generation, after a full check. */
    void check(Callback<Long> callback) {
        caches.spi.<Seen>retry(attempt -> send(Action.CHECK, attempt), callback.from(Seen::generation));
    }

    /** One attempt at a full check, if it is time for one. Nobody waits for it. */
    void checkIfDue() {
        if (needsFullCheck()) {
            send(Action.CHECK, Callback.of(seen -> {}, failure -> {}));
        }
    }

    /** Converts a server time to a loop time that is no later. No client's wall clock is involved. */
    long loopTime(long serverMicros) {
        return clockAsOf + (serverMicros - clockMicros) * 1000;
    }

    /** Makes the key outlast an entry with this life, since losing the key voids the entry. */
    void keepFor(long millis) {
        if (millis + KEEP_MARGIN_MILLIS > keepMillis) {
            keepMillis = millis + KEEP_MARGIN_MILLIS;
            recheck();
        }
    }

    void keepForEver() {
        permanent = true;
        unsent.clear();
    }

    /** Sends a change once, and answers when no failover can undo it unnoticed. */
    void change(Operation change, byte[][] keys, byte[][] args, Callback<Reply> callback) {
        // Redis can lose the record of unreplicated changes early, to eviction or expiry, and a replica would lose it
        // too. The answer to a stamp shows that, so only a server with no replica can do without one.
        boolean stamps = !(isUnreplicated() && hadNoReplica && hasNoReplica());
        Reply[] result = new Reply[1];
        boolean[] onReplica = {stamps};
        Consumer<Boolean> onAnswered = answered -> {
            if (onReplica[0] || isUnreplicated()) {
                callback.onAnswer(result[0]);
            } else {
                send(Action.UNREPLICATED, callback.from(seen -> result[0]));
            }
        };
        Callback<Boolean> both = Callback.afterAll(stamps ? 2 : 1, Callback.of(onAnswered, callback::onFailure));
        Request[] request = new Request[1];
        request[0] = new Request(change, keys, args, both.from(reply -> {
            result[0] = reply;
            return onReplica[0] &= request[0].isOnReplica();
        }));
        caches.redis.send(request[0].replicated().confirmed());
        if (stamps) {
            send(Action.CHANGED, both.from(seen -> onReplica[0] &= seen.replicated()));
        }
    }

    /**
     * As {@link #change}, for an operation that also names this generation's key. A slot that is moving refuses that
     * while the keys are apart. The change is then made {@code alone}, on a server whose rollback no check would show,
     * so if it had any effect, everything is voided.
     */
    void changeBeside(
            Operation beside,
            Operation alone,
            byte[][] keys,
            byte[][] args,
            Predicate<Reply> hadEffect,
            Callback<Reply> callback) {
        Consumer<Reply> onChangedAlone = reply -> {
            if (hadEffect.test(reply)) {
                clear(callback.from(seen -> reply));
            } else {
                callback.onAnswer(reply);
            }
        };
        change(beside, keys, args, Callback.of(callback::onAnswer, failure -> {
            if (failure.message().contains("TRYAGAIN")) {
                change(alone, keys, args, Callback.of(onChangedAlone, callback::onFailure));
            } else {
                callback.onFailure(failure);
            }
        }));
    }

    /** Voids everything. One attempt, which answers as {@link #change} does. */
    void clear(Callback<Seen> callback) {
        Consumer<Seen> onCleared = seen -> {
            if (seen.replicated() || isUnreplicated()) {
                callback.onAnswer(seen);
            } else {
                send(Action.UNREPLICATED, callback);
            }
        };
        send(Action.CLEAR, Callback.of(onCleared, callback::onFailure));
    }

    /** One attempt. Callers share a request for as long as it has not left. */
    void send(Action action, Callback<Seen> callback) {
        SharedRequest shared = unsent.get(action);
        if (shared == null || shared.request.isSent()) {
            shared = new SharedRequest(action);
            unsent.put(action, shared);
            caches.redis.send(shared.request);
        }
        shared.callbacks.add(callback);
    }

    /** Testifies now, in case the server was replaced while this cache was idle. */
    void recheck() {
        nextFullCheckAt = 0;
        if (!term.isEmpty() && !closed && !caches.spi.isClosed()) {
            check(Callback.of(generation -> {}, failure -> {}));
        }
    }

    void onUnreplicatedChange(String itsTerm, long stamp) {
        if (itsTerm.equals(term)) {
            mark = Math.max(mark, stamp);
        } else {
            recheck();
        }
    }

    void close() {
        closed = true;
        if (pushes != null) {
            pushes.remove(this);
        }
    }

    private boolean isUnreplicated() {
        return caches.loop.now() < unreplicatedUntil;
    }

    private boolean hasNoReplica() {
        return caches.spi.server(slot).filter(server -> server.replicas() == 0).isPresent();
    }

    private void learn(Reply reply, String itsTerm) {
        mark = Math.max(itsTerm.equals(term) ? mark : 0, reply.number(3));
        term = itsTerm;
        checked = reply.number(0);
        clockMicros = reply.number(1);
        clockAsOf = reply.asOf();
        nextFullCheckAt = clockAsOf + FULL_CHECK_NANOS;
        unreplicatedUntil = loopTime(reply.number(4)) - UNREPLICATED_MARGIN_NANOS;
        hadNoReplica = hasNoReplica();
        isWitness = pushes != null && pushes.hasListenedSince(clockAsOf);
    }

    private final class SharedRequest implements Callback<Reply> {
        final List<Callback<Seen>> callbacks = new ArrayList<>(2);
        final Request request;
        private final Action action;
        private final String sentTerm = term;
        private final long sentMark = mark;
        private final long sentKeepMillis = keepMillis;

        SharedRequest(Action action) {
            this.action = action;
            if (pushes == null && !closed) {
                pushes = caches.unreplicatedChanges(slot);
                pushes.add(Generation.this);
            }
            byte[][] args = {
                Text.bytes(action.name().toLowerCase(Locale.ROOT)),
                Text.bytes(permanent ? 0 : keepMillis),
                Text.bytes(term),
                Text.bytes(mark),
                // Once closed, it hears of no changes.
                Text.bytes(isWitness && !closed ? clockMicros : 0)
            };
            request = new Request(operation, Shard.NONE, args, this).confirmed();
            if (action != Action.CHECK) {
                request.replicated();
            }
        }

        @Override
        public void onAnswer(Reply reply) {
            unsent.remove(action, this);
            String itsTerm = Text.string(reply.bytes(2));
            if (!itsTerm.equals(term) && (!sentTerm.equals(term) || sentMark != mark)) {
                // This server has not heard all that the client has learnt since.
                callbacks.forEach(callback -> send(action, callback));
                return;
            }
            learn(reply, itsTerm);
            boolean canBeWitness = pushes != null && pushes.hasListenedSince(caches.loop.now());
            if (sentKeepMillis != keepMillis || (canBeWitness && !isWitness)) {
                recheck();
            }
            Seen seen = new Seen(reply.number(0), reply.asOf(), request.isOnReplica());
            callbacks.forEach(callback -> callback.onAnswer(seen));
        }

        @Override
        public void onFailure(Failure failure) {
            unsent.remove(action, this);
            callbacks.forEach(callback -> callback.onFailure(failure));
        }
    }
}
