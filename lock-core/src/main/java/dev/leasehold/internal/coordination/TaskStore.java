package dev.leasehold.internal.coordination;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.client.DefaultLockClient;
import dev.leasehold.internal.lock.Claim;
import dev.leasehold.internal.lock.Engine;
import dev.leasehold.internal.lock.Owner;
import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Keys;
import dev.leasehold.internal.redis.Operation;
import dev.leasehold.internal.redis.Reply;
import dev.leasehold.internal.redis.Request;
import dev.leasehold.internal.redis.Retry;
import dev.leasehold.internal.redis.Script;
import dev.leasehold.internal.runtime.Outcome;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Consumer;

/** One delay queue in Redis: turns calls into scripts. Methods that take a callback or outcome run inside the loop. */
public final class TaskStore {
    private static final Script EDIT = script("tasks-edit");
    private static final Script CLAIM = script("tasks-claim");
    private static final Script SETTLE = script("tasks-settle");
    private static final Script READ = script("tasks-read");
    private static final byte[][] NO_KEYS = {};
    private static final byte[] EMPTY = {};
    private static final byte[] VERSION = {'1'};

    final Engine engine;
    final TaskHub hub;
    final String dueKey;
    private final String label;
    private final long leaseMillis;
    private final int slot;
    private final byte[] channel;
    private final Operation edit;
    private final Operation claim;
    private final Operation settle;
    private final Operation read;

    /** {@code role} keeps the queues of one feature apart from another's. */
    public TaskStore(DefaultLockClient client, String feature, String role, String name) {
        engine = client.engine();
        hub = TaskHub.of(client, "A " + feature);
        label = feature + " " + Text.quote(name);
        leaseMillis = engine.settings().leaseTime().toMillis();
        Keys keys = hub.redis.keys();
        slot = keys.slotOf(keys.lock(Text.bytes(name)));
        byte[][] all = {
            keys.beside(slot, "token"),
            keys.beside(slot, role + "-due:" + name),
            keys.beside(slot, role + "-tasks:" + name),
            keys.beside(slot, role + "-dead:" + name),
            hub.receiptsKey(slot)
        };
        byte[][] withoutReceipts = Arrays.copyOf(all, all.length - 1);
        dueKey = Text.string(all[1]);
        channel = hub.channel(slot);
        edit = Operation.of(EDIT, slot, all, new byte[][] {channel});
        claim = Operation.granting(CLAIM, slot, all, NO_KEYS);
        settle = Operation.of(SETTLE, slot, withoutReceipts, new byte[][] {channel});
        read = Operation.of(READ, slot, withoutReceipts, NO_KEYS);
    }

    /** Marks a payload with the format's version, in a copy. */
    public static byte[] pack(byte[] payload) {
        return Keys.join(VERSION, payload);
    }

    /** Returns a copy of the payload within, or throws if another version wrote it. */
    public static byte[] unpack(byte[] stored) {
        ensureReadable(stored);
        return Arrays.copyOfRange(stored, 1, stored.length);
    }

    static void ensureReadable(byte[] stored) {
        if (stored.length == 0 || stored[0] != VERSION[0]) {
            throw new IllegalStateException("The task has a format that this version of Leasehold cannot read");
        }
    }

    /** Rounded up, so that nothing is early. */
    public static long micros(Duration time) {
        return (time.toNanos() + 999) / 1000;
    }

    public String label() {
        return label;
    }

    public String nextId() {
        return hub.nextId();
    }

    public void scheduleIn(String id, long micros, byte[] packed, Outcome<Boolean> outcome) {
        edit("in", id, micros, packed, outcome);
        if (micros == 0) {
            // A claim by this client can then travel with the task, instead of waiting for the push.
            hub.expectIn(dueKey, 0);
        }
    }

    public void scheduleAt(String id, long epochMicros, byte[] packed, Outcome<Boolean> outcome) {
        edit("at", id, epochMicros, packed, outcome);
    }

    /** Adds a task that is due at the next tick, or replaces its payload. A claimed one is delivered again afterwards. */
    public void put(String id, Duration tick, byte[] packed, Outcome<Boolean> outcome) {
        edit("put", id, micros(tick), packed, outcome);
    }

    public void cancel(String id, Outcome<Boolean> outcome) {
        edit("cancel", id, 0, EMPTY, outcome);
    }

    public void revive(String id, Outcome<Boolean> outcome) {
        edit("revive", id, 0, EMPTY, outcome);
    }

    /** Answers the number of live tasks, and of dead ones. */
    public void size(Callback<Reply> callback) {
        read("size", "", callback);
    }

    public void payload(String id, Callback<Optional<byte[]>> callback) {
        read(
                "payload",
                id,
                callback.from(reply -> reply.list().isEmpty() ? Optional.empty() : Optional.of(reply.bytes(0))));
    }

    /** Answers the id, attempts, reason and packed payload of each. */
    public void dead(int limit, Callback<Reply> callback) {
        read("dead", Integer.toString(limit), callback);
    }

    TaskHub.Ticket openTicket() {
        return hub.open(slot);
    }

    void listen() {
        hub.redis.subscribe(slot, channel, hub);
    }

    void claim(TaskHub.Ticket ticket, Owner owner, int count, int maxAttempts, Callback<Reply> callback) {
        byte[][] args = {
            ticket.number(),
            ticket.floor(),
            owner.bytes(),
            Text.bytes(leaseMillis),
            Text.bytes(count),
            Text.bytes(maxAttempts)
        };
        hub.redis.send(new Request(claim, NO_KEYS, args, callback).forLease(leaseMillis));
    }

    void settle(Delivery.Verb verb, Claim task, long micros, String reason, Callback<Reply> callback) {
        byte[][] args = {
            Text.bytes(verb.name()),
            Text.bytes(task.name()),
            task.owner().bytes(),
            Text.bytes(micros),
            Text.bytes(reason)
        };
        Request request = new Request(settle, NO_KEYS, args, callback);
        hub.redis.send(verb == Delivery.Verb.RENEW ? request.forLease(leaseMillis) : request);
    }

    private void edit(String verb, String id, long micros, byte[] packed, Outcome<Boolean> outcome) {
        if (engine.isClosed()) {
            outcome.fail(Engine::closedError);
            return;
        }
        TaskHub.Ticket ticket = openTicket();
        Consumer<Callback<Reply>> attempt = callback -> {
            byte[][] args = {
                ticket.number(), ticket.floor(), Text.bytes(verb), Text.bytes(id), Text.bytes(micros), packed
            };
            // As with a lease, the word of a primary that has been cut off is not enough.
            hub.redis.send(new Request(edit, NO_KEYS, args, callback).forLease(leaseMillis));
        };
        Callback<Reply> done = Callback.of(
                reply -> {
                    ticket.close();
                    outcome.succeed(reply.number() == 1);
                },
                failure -> {
                    ticket.close();
                    outcome.fail(
                            () -> failure.toException("confirm the change to " + Text.quote(id) + " in the " + label));
                });
        Retry.within(engine.loop(), engine.settings().commandTimeout().toNanos(), attempt, done);
    }

    private void read(String verb, String subject, Callback<Reply> callback) {
        hub.redis.send(new Request(read, NO_KEYS, new byte[][] {Text.bytes(verb), Text.bytes(subject)}, callback));
    }

    private static Script script(String body) {
        return Script.load("tokens", "publish", "tasks", body);
    }
}
