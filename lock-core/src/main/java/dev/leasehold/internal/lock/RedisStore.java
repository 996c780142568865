package dev.leasehold.internal.lock;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Keys;
import dev.leasehold.internal.redis.Operation;
import dev.leasehold.internal.redis.Redis;
import dev.leasehold.internal.redis.Reply;
import dev.leasehold.internal.redis.Request;
import dev.leasehold.internal.redis.Script;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The mutex on one Redis deployment: turns claims into script calls, and replies into answers. */
public final class RedisStore implements Store {
    private static final Script ACQUIRE = Script.load("tokens", "publish", "queue", "acquire");
    private static final Script RELEASE = Script.load("tokens", "publish", "queue", "release");
    private static final Script RENEW = Script.load("renew");
    private static final Script INSPECT = Script.load("tokens", "inspect");
    private static final byte[] KEEP_PLACE = Text.bytes(Claim.PLACE_MILLIS);
    private static final byte[] NO_PLACE = Text.bytes(0);

    private final Redis redis;
    private final Keys keys;
    private final Offers offers;
    private final Map<Integer, Slot> slots = new HashMap<>();

    public RedisStore(Redis redis, Offers offers) {
        this.redis = redis;
        this.keys = redis.keys();
        this.offers = offers;
    }

    @Override
    public void acquire(Claim claim, boolean queue, Callback<Answer> callback) {
        Location at = locate(claim.name());
        byte[][] args = {claim.owner().bytes(), Text.bytes(claim.leaseMillis()), queue ? KEEP_PLACE : NO_PLACE};
        Callback<Reply> onReply = callback.from(reply -> {
            Answer answer = answer(claim, reply);
            if (queue && answer instanceof Answer.Held) {
                offers.listen(redis, at.slot.number);
            }
            return answer;
        });
        redis.send(new Request(at.slot.acquire, at.lockAndQueue(), args, onReply).forLease(claim.leaseMillis()));
    }

    @Override
    public void renew(Claim claim, Callback<Renewal> callback) {
        Location at = locate(claim.name());
        byte[][] args = {claim.owner().bytes(), Text.bytes(claim.leaseMillis())};
        Callback<Reply> onReply = callback.from(reply -> new Renewal(reply.number() == 1, reply.asOf()));
        redis.send(new Request(at.slot.renew, new byte[][] {at.lock}, args, onReply).forLease(claim.leaseMillis()));
    }

    @Override
    public void release(Claim claim, Callback<Boolean> callback) {
        Location at = locate(claim.name());
        Callback<Reply> onReply = callback.from(reply -> reply.number() == 1 || reply.repeated());
        redis.send(new Request(
                at.slot.release, at.lockAndQueue(), new byte[][] {claim.owner().bytes()}, onReply));
    }

    @Override
    public void inspect(String name, Callback<Optional<Holding>> callback) {
        Location at = locate(name);
        Callback<Reply> onReply = callback.from(reply -> reply.list().isEmpty()
                ? Optional.empty()
                : Optional.of(new Holding(new Owner(reply.bytes(0)), reply.number(1), (int) reply.number(2))));
        redis.send(new Request(at.slot.inspect, at.lockAndQueue(), new byte[0][], onReply));
    }

    private static Answer answer(Claim claim, Reply reply) {
        long first = reply.number(0);
        if (first > 0) {
            return new Answer.Granted(first, (int) reply.number(1), reply.asOf(), claim.leaseMillis());
        }
        return first == 0
                ? new Answer.Held(new Owner(reply.bytes(2)), reply.number(1))
                : new Answer.Quiet(reply.number(1));
    }

    private Location locate(String name) {
        byte[] nameBytes = Text.bytes(name);
        byte[] lock = keys.lock(nameBytes);
        return new Location(slots.computeIfAbsent(keys.slotOf(lock), Slot::new), nameBytes, lock);
    }

    private static final class Location {
        final Slot slot;
        final byte[] name;
        final byte[] lock;

        Location(Slot slot, byte[] name, byte[] lock) {
            this.slot = slot;
            this.name = name;
            this.lock = lock;
        }

        byte[][] lockAndQueue() {
            return new byte[][] {lock, Keys.join(slot.queuePrefix, name)};
        }
    }

    /** What the names in one slot share, which lets their requests be combined. */
    private final class Slot {
        final int number;
        final byte[] queuePrefix;
        final Operation acquire;
        final Operation release;
        final Operation renew;
        final Operation inspect;

        Slot(int number) {
            this.number = number;
            queuePrefix = keys.beside(number, "q:");
            byte[][] counter = {keys.beside(number, "token")};
            byte[][] channelPrefix = {Offers.channelPrefix(keys, number)};
            acquire = Operation.granting(ACQUIRE, number, counter, channelPrefix);
            release = Operation.granting(RELEASE, number, counter, channelPrefix);
            renew = Operation.of(RENEW, number);
            inspect = Operation.of(INSPECT, number);
        }
    }
}
