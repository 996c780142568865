package dev.leasehold.cache.internal.protocol;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Claim;
import dev.leasehold.spi.ClaimAnswer;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.Grant;
import dev.leasehold.spi.GrantStore;
import dev.leasehold.spi.Owner;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.support.Text;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The right to store one key's next value. A {@link Grant} renews it until it is used or released. */
final class RebuildLease implements ClaimResult {
    private static final byte[] VALUE = Text.bytes("V");
    private static final byte[] ABSENCE = Text.bytes("A");
    private static final byte[] WRITE = Text.bytes("write");
    private static final byte[] EMPTY = {};
    private static final long FRESH = 0;
    private static final long GRANTED = 1;

    private final Store store;
    private final Claim claim;
    private final Entry.LeaseId id;
    private final Grant grant;

    private RebuildLease(Store store, Claim claim, ClaimAnswer<?> answer, long stamp, long asOf) {
        this.store = store;
        this.claim = claim;
        store.stamp = stamp;
        id = new Entry.LeaseId(claim.owner(), store.stamp);
        grant = answer.keepAlive(asOf, reason -> {});
    }

    /** Checks the entry and takes its lease in one request. {@code cache-claim.lua} explains the arguments. */
    static void claimForLoad(Key key, long generation, long rejectedStamp, Callback<ClaimResult> callback) {
        Store store = new Store(key);
        Claim claim = store.newClaim();
        byte[][] args = {
            claim.owner().bytes(), Text.bytes(claim.leaseMillis()), Text.bytes(generation), Text.bytes(rejectedStamp)
        };
        CheckedRead read = key.shard.checkedClaim;
        Consumer<ClaimAnswer<CheckedRead.Result>> onAnswer = answer -> {
            Reply reply = answer.value().reply();
            if (reply.number(0) == GRANTED) {
                callback.onAnswer(new RebuildLease(store, claim, answer, reply.number(1), reply.asOf()));
            } else {
                answer.decline();
                read.generationOf(
                        answer.value(),
                        callback.from(now -> now > generation ? new ClaimResult.Outdated(now) : refusal(reply)));
            }
        };
        key.shard.caches.spi.claim(
                claim, attempt -> read.send(key.asKeys(), args, attempt), Callback.of(onAnswer, callback::onFailure));
    }

    /** How a change began: with no lease if its value is stored already. The generation is 0 if Redis showed none. */
    record Begun(@Nullable RebuildLease lease, long generation) {}

    /** Begins a put of the content, or with none a write. {@code cache-change.lua} explains the arguments. */
    static void beginChange(Key key, Timing timing, @Nullable Content content, Callback<Begun> callback) {
        Store store = new Store(key);
        Claim claim = store.newClaim();
        Shard shard = key.shard;
        long known = shard.numbers.knownGeneration();
        long freshMillis = content == null ? 0 : timing.freshMillis(content, shard.caches.loop.randomLong());
        byte[][] args = {
            claim.owner().bytes(),
            Text.bytes(claim.leaseMillis()),
            content == null ? WRITE : Text.bytes(known),
            Text.bytes(shard.numbers.knownNumber()),
            Text.bytes(freshMillis),
            Text.bytes(timing.keepMillis(freshMillis, false)),
            content == null ? EMPTY : Objects.requireNonNull(content.payload())
        };
        Function<ClaimAnswer<Reply>, Begun> onAnswer = answer -> {
            Reply reply = answer.value();
            boolean allStored = reply.value() instanceof Long;
            long generation = allStored ? known : reply.number(0);
            shard.numbers.learn(generation, allStored ? reply.number() : reply.number(1));
            if (allStored || reply.number(2) == 0) {
                answer.decline();
                return new Begun(null, generation);
            }
            store.isChange = true;
            return new Begun(new RebuildLease(store, claim, answer, reply.number(2), reply.asOf()), generation);
        };
        shard.caches.spi.claim(
                claim,
                attempt -> shard.numbers.send(shard.putOrWrite, key.asKeys(), args, attempt),
                callback.from(onAnswer));
    }

    Entry.LeaseId id() {
        return id;
    }

    /** Stores and unlocks in one request. Answers until when the value is fresh, or {@link Found#NOT_STORED}. */
    void store(Timing timing, long generation, Content content, Callback<Long> callback) {
        Key key = store.key;
        CacheClient caches = key.shard.caches;
        byte[] payload = content.payload();
        long freshMillis = timing.freshMillis(content, caches.loop.randomLong());
        key.shard.generation.keepFor(timing.generationMillis(content.ttl()));
        long sentAt = caches.loop.now();
        byte[][] args = {
            claim.owner().bytes(),
            Text.bytes(store.stamp),
            payload == null ? ABSENCE : VALUE,
            Text.bytes(store.isChange ? 1 : 0),
            Text.bytes(generation),
            Text.bytes(freshMillis),
            Text.bytes(timing.keepMillis(freshMillis, payload == null)),
            payload == null ? EMPTY : payload
        };

        Consumer<Callback<Reply>> attempt = store.isChange
                ? done -> key.shard.generation.change(key.shard.store, key.asKeys(), args, done)
                : done -> key.send(key.shard.store, args, done);
        grant.endWith(
                attempt,
                Callback.of(
                        reply -> callback.onAnswer(
                                reply.number() < 0 ? Found.NOT_STORED : sentAt + MILLISECONDS.toNanos(reply.number())),
                        callback::onFailure));
    }

    void release(Runnable then) {
        grant.release(held -> then.run());
    }

    private static ClaimResult refusal(Reply reply) {
        return reply.number(0) == FRESH
                ? new ClaimResult.Fresh(Objects.requireNonNull(Entry.parse(reply.bytes(1))))
                : new ClaimResult.Held(new Entry.LeaseId(new Owner(reply.bytes(3)), reply.number(1)), reply.number(2));
    }

    /** Renews and releases one claim. Its fields are set at the grant. */
    private static final class Store implements GrantStore {
        final Key key;
        long stamp;
        boolean isChange;

        Store(Key key) {
            this.key = key;
        }

        Claim newClaim() {
            ClientSpi spi = key.shard.caches.spi;
            return new Claim(this, key.text, spi.newOwner(), spi.leaseTime().toMillis());
        }

        @Override
        public void renew(Claim claim, Callback<Renewal> callback) {
            byte[][] args = {claim.owner().bytes(), Text.bytes(stamp), Text.bytes(claim.leaseMillis())};
            Callback<Reply> onReply = callback.from(reply -> new Renewal(reply.number() == 1, reply.asOf()));
            key.shard.caches.redis.send(new Request(key.shard.renew, key.asKeys(), args, onReply).urgently());
        }

        @Override
        public void release(Claim claim, Callback<Boolean> callback) {
            byte[][] args = {
                claim.owner().bytes(),
                Text.bytes(stamp),
                EMPTY,
                Text.bytes(isChange ? 1 : 0),
                EMPTY,
                EMPTY,
                EMPTY,
                EMPTY
            };
            key.send(key.shard.store, args, callback.from(reply -> true));
        }
    }
}
