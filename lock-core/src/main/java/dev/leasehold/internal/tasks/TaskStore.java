package dev.leasehold.internal.tasks;

import dev.leasehold.LockUnavailableException;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Outcome;
import dev.leasehold.spi.Owner;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.ServerInfo;
import dev.leasehold.spi.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** One delay queue in Redis: turns calls into scripts. Methods that take a callback or outcome run inside the loop. */
public final class TaskStore {
    private static final Script CHANGE =
            Script.load("tokens", "publish", "ledger", "tasks", "tasks-add", "tasks-consume");
    private static final Script EDIT = Script.load("tokens", "publish", "tasks", "tasks-edit");
    private static final Script READ = Script.load("tokens", "publish", "tasks", "tasks-read");

    private static final byte[][] NO_KEYS = {};

    /** The first put of a queue learns the server's clock, and a failover can bring another. */
    private static final int MAX_PUT_ROUNDS = 4;

    final ClientSpi client;
    final TaskQueues queues;
    final String dueKey;
    private final String label;
    private final long leaseMillis;
    final int slot;
    private final byte[] channel;
    private final byte[] receiptsPrefix;
    private final Operation change;
    private final Operation edit;
    private final Operation read;
    private final PutClock clock = new PutClock();
    private final DelayedAcks acks;

    /** {@code role} keeps the queues of one feature apart from another's. */
    public TaskStore(ClientSpi client, String feature, String role, String name) {
        this.client = client;
        queues = TaskQueues.of(client, "A " + feature);
        label = feature + " " + Text.quote(name);
        leaseMillis = client.leaseTime().toMillis();
        Keys keys = queues.redis.keys();
        slot = keys.slotOf(keys.lock(Text.bytes(name)));
        byte[][] all = {
            keys.beside(slot, "token"),
            keys.beside(slot, role + "-due:" + name),
            keys.beside(slot, role + "-tasks:" + name),
            keys.beside(slot, role + "-dead:" + name)
        };
        dueKey = Text.string(all[1]);
        channel = queues.channel(slot);
        change = Operation.granting(CHANGE, slot, all, new byte[][] {channel}).inRows();
        edit = Operation.granting(EDIT, slot, all, new byte[][] {channel});
        read = Operation.of(READ, slot, all, NO_KEYS);
        acks = new DelayedAcks(client.loop(), queues.redis::send);
        receiptsPrefix = queues.receiptsPrefix(slot);
    }

    /** Rounded up, so that nothing is early. */
    public static long micros(Duration time) {
        return (time.toNanos() + 999) / 1000;
    }

    public String label() {
        return label;
    }

    public String nextId() {
        return queues.nextId();
    }

    /** Answers false, and changes nothing, if there is a task with this id. */
    public void scheduleIn(String id, long micros, byte[] packed, Outcome<Boolean> outcome) {
        add("in", id, micros, packed, outcome);
        if (micros == 0) {
            // A claim by this client can then travel with the task, instead of waiting for the push.
            queues.expectIn(dueKey, 0);
        }
    }

    public void scheduleAt(String id, long epochMicros, byte[] packed, Outcome<Boolean> outcome) {
        add("at", id, epochMicros, packed, outcome);
    }

    /** Adds a task that is due at the next tick, or replaces its payload. A claimed one is delivered again afterwards. */
    public void put(String id, Duration tick, byte[] payload, Outcome<Boolean> outcome) {
        if (isOpen(outcome) && keepsTasks(outcome)) {
            put(id, tick, payload, 1, outcome);
        }
    }

    public void cancel(String id, Outcome<Boolean> outcome) {
        edit("cancel", id, 0, outcome);
    }

    public void revive(String id, Outcome<Boolean> outcome) {
        edit("revive", id, 0, outcome);
    }

    public void moveIn(String id, long micros, Outcome<Boolean> outcome) {
        edit("in", id, micros, outcome);
    }

    public void moveTo(String id, long epochMicros, Outcome<Boolean> outcome) {
        edit("at", id, epochMicros, outcome);
    }

    /** Answers the number of live tasks, that of dead ones, and the microseconds for which the first has been due. */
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

    TaskQueues.Ticket openTicket() {
        return queues.open(receiptsPrefix);
    }

    void listen() {
        queues.redis.subscribe(slot, channel, queues);
    }

    void claim(TaskQueues.Ticket ticket, Owner owner, int count, TaskPoller.Policy policy, Callback<Reply> callback) {
        byte[][] args = {
            Text.bytes("claim"),
            ticket.number,
            owner.bytes(),
            Text.bytes(leaseMillis * 1000),
            Text.bytes(count),
            Text.bytes(policy.maxAttempts()),
            Text.bytes(policy.inBatches() ? 1 : 0)
        };
        Request request = new Request(change, ticket.key, args, callback).forGrant(leaseMillis);
        // A replica that lacked the claim would let a task that has run be cancelled. Pending writes cannot be.
        send(policy.inBatches() ? request : request.replicated());
    }

    /** Answers 1 if the owner had all the tasks. */
    void settle(Verdict verdict, Owner owner, List<Delivery.Item> items, Callback<Reply> callback) {
        List<byte[]> words = new ArrayList<>(items.size());
        for (Delivery.Item item : items) {
            words.add(item.idInRedis);
            if (verdict.verb() == Verb.RECLAIM) {
                words.addAll(List.of(Text.bytes(item.attempt()), item.packed));
            }
        }
        words.addAll(
                0,
                List.of(
                        Text.bytes(verdict.verb().name()),
                        owner.bytes(),
                        Text.bytes(micros(verdict.time())),
                        Text.bytes(verdict.reason()),
                        Text.bytes(words.size())));
        byte[][] args = words.toArray(byte[][]::new);
        Request request = new Request(change, NO_KEYS, args, callback);
        switch (verdict.verb()) {
            case RENEW, RECLAIM -> send(request.forLease(leaseMillis).urgently());
            case DONE -> acks.add(request);
            default -> send(request);
        }
    }

    private void add(String verb, String id, long micros, byte[] packed, Outcome<Boolean> outcome) {
        if (isOpen(outcome) && keepsTasks(outcome)) {
            Callback<Reply> done = Callback.of(
                    reply -> {
                        // A client that connects lazily has only now heard of the server's policy.
                        if (keepsTasks(outcome)) {
                            outcome.succeed(reply.number() == 1);
                        }
                    },
                    failure -> fail(id, failure, outcome));
            once(change, verb, id, done, Text.bytes(micros), packed);
        }
    }

    private void edit(String verb, String id, long micros, Outcome<Boolean> outcome) {
        if (isOpen(outcome)) {
            Callback<Reply> done =
                    Callback.of(reply -> outcome.succeed(reply.number() == 1), failure -> fail(id, failure, outcome));
            once(edit, verb, id, done, Text.bytes(micros));
        }
    }

    private void put(String id, Duration tick, byte[] payload, int round, Outcome<Boolean> outcome) {
        EventLoop loop = client.loop();
        long deadline = loop.now() + client.commandTimeout().toNanos();
        Consumer<Reply> onAnswer = reply -> {
            clock.observe(Math.abs(reply.number()), loop.now());
            if (reply.number() < 0 && round < MAX_PUT_ROUNDS) {
                put(id, tick, payload, round + 1, outcome);
            } else if (reply.number() < 0) {
                String why = "it kept reaching Redis later than the commandTimeout allows";
                fail(id, new Failure(Failure.Kind.NOT_RUN, why, null), outcome);
            } else if (keepsTasks(outcome)) {
                outcome.succeed(true);
            }
        };
        Consumer<Failure> onFailure = failure -> {
            // A copy that is still on its way can run until the deadline, so the caller must not move on before then.
            long wait = failure.kind() == Failure.Kind.UNKNOWN && !client.isClosed() ? deadline - loop.now() : 0;
            if (wait > 0) {
                loop.deadlineIn(wait, () -> fail(id, failure, outcome));
            } else {
                fail(id, failure, outcome);
            }
        };
        byte[][] words = {Text.bytes(micros(tick)), payload, Text.bytes(clock.noLaterThan(deadline))};
        once(change, "put", id, Callback.of(onAnswer, onFailure), words);
    }

    /** Makes a change that takes effect at most once. Its failure is {@code UNKNOWN} if any attempt may have run. */
    private void once(Operation operation, String verb, String id, Callback<Reply> callback, byte[]... more) {
        TaskQueues.Ticket ticket = openTicket();
        byte[][] args = Arrays.copyOf(new byte[][] {Text.bytes(verb), ticket.number, Text.bytes(id)}, 3 + more.length);
        System.arraycopy(more, 0, args, 3, more.length);
        List<Request> attempts = new ArrayList<>(1);
        Consumer<Callback<Reply>> attempt = onReply -> {
            // As with a lease, the word of a primary that has been cut off is not enough.
            Request request = new Request(operation, ticket.key, args, onReply)
                    .forLease(leaseMillis)
                    .replicated();
            attempts.add(request);
            send(request);
        };
        Callback<Reply> done = Callback.of(
                reply -> {
                    ticket.close();
                    callback.onAnswer(reply);
                },
                failure -> {
                    ticket.close();
                    long refused = failure.kind() == Failure.Kind.REFUSED ? 1 : 0;
                    boolean inDoubt = attempts.stream().filter(Request::isSent).count() > refused;
                    callback.onFailure(inDoubt ? failure.as(Failure.Kind.UNKNOWN) : failure);
                });
        client.retry(attempt, done);
    }

    private boolean isOpen(Outcome<Boolean> outcome) {
        if (client.isClosed()) {
            outcome.fail(ClientSpi::closedError);
        }
        return !client.isClosed();
    }

    /** Fails the outcome if the server may evict the queue's keys, which have no expiry. */
    private boolean keepsTasks(Outcome<Boolean> outcome) {
        String policy = client.server(slot).map(ServerInfo::evictionPolicy).orElse("");
        boolean evictsAnyKey = policy.startsWith("allkeys");
        if (evictsAnyKey) {
            outcome.fail(() -> new LockUnavailableException(
                    "Cannot add to the " + label + ": with maxmemory-policy " + policy + ", Redis could evict it and"
                            + " lose what it had accepted. Use noeviction or a volatile-* policy, or another server",
                    null));
        }
        return !evictsAnyKey;
    }

    private void fail(String id, Failure failure, Outcome<Boolean> outcome) {
        outcome.fail(() -> failure.toException("confirm the change to " + Text.quote(id) + " in the " + label));
    }

    private void read(String verb, String subject, Callback<Reply> callback) {
        send(new Request(read, NO_KEYS, new byte[][] {Text.bytes(verb), Text.bytes(subject)}, callback));
    }

    private void send(Request request) {
        acks.flush();
        queues.redis.send(request);
    }

    /** What {@code tasks-add.lua} calls settlements. */
    enum Verb {
        RENEW,
        RECLAIM,
        DONE,
        RETRY,
        RETURN,
        BURY
    }

    /** {@code tasks-add.lua} says what the time means for each verb. */
    record Verdict(Verb verb, Duration time, String reason) {}
}
