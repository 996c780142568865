package dev.leasehold.internal.continuity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.transport.PendingRequest;
import dev.leasehold.internal.transport.Shard;
import dev.leasehold.internal.transport.Transport;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Cancellable;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Redis;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.ServerInfo;
import dev.leasehold.spi.Subscriber;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A deployment that grants only when it can show that it knows of every valid lease. Used inside the loop.
 *
 * <p>Each primary has a <em>gate</em>, a key in which it lists its clients and says whether it is open. A {@link Gate}
 * checks in there about once a second ({@code check-in.lua}), and what it learns becomes a <em>pass</em> that goes with
 * each request. The granting script compares the pass with the server's own replication id and with the slot's
 * <em>ledger</em> of live leases ({@code ledger.lua}), so old news or a hidden failover only gets a refusal.
 *
 * <pre>
 * event                           noticed by                         closed until
 * restart or failover             the replication id                 all members have reclaimed, and 1 s has passed
 * a lock's key is evicted         the ledger has it                  never
 * a ledger or permits are evicted the ledger, and evicted_keys       all members have reclaimed; that slot only
 * a slot comes from elsewhere     the gate's list of slots           the same, for the members of all primaries
 * a hidden shard fails over       that slot's replication id         all members have reclaimed; that shard only
 * </pre>
 *
 * No lease is valid for longer than {@code leaseTime} after its last confirmation, so nothing is closed for longer.
 */
public final class GatedRedis implements Redis {
    private static final long LONGEST_PATIENCE_NANOS = MILLISECONDS.toNanos(500);
    private static final long LEAVING_NANOS = MILLISECONDS.toNanos(250);

    final Loop loop;
    final Settings settings;
    final Transport transport;
    final Leases leases;
    final ServerRole role;

    /** 48 bits, so that sums of ids are exact in Lua. */
    final long memberId;

    /** For how long a grant waits for a confirmation or a round, which take a few round trips if all are alive. */
    final long patienceNanos;

    private final List<Callback<Boolean>> connecting = new ArrayList<>();
    private final List<Runnable> awaitingProof = new ArrayList<>();
    private final List<Consumer<IntPredicate>> replacementListeners = new ArrayList<>();
    private final LedgerSweeper sweeper;
    private List<Gate> gates = List.of();
    private long answersDueAt;
    private boolean left;

    public GatedRedis(Loop loop, Settings settings, Transport transport, Leases leases, ServerRole role) {
        this.loop = loop;
        this.settings = settings;
        this.transport = transport;
        this.leases = leases;
        this.role = role;
        memberId = loop.randomLong() >>> 16;
        patienceNanos = Math.min(settings.commandTimeout().toNanos() / 2, LONGEST_PATIENCE_NANOS);
        sweeper = new LedgerSweeper(loop, transport);
        transport.watchShards(this::follow);
    }

    @Override
    public Keys keys() {
        return transport.keys();
    }

    @Override
    public void subscribe(int slot, byte[] channel, Subscriber subscriber) {
        transport.subscribe(slot, channel, subscriber);
    }

    @Override
    public void unsubscribe(byte[] channel) {
        transport.unsubscribe(channel);
    }

    @Override
    public void send(Request request) {
        if (!request.operation().grants()) {
            transport.send(request.leaseMillis() > 0 ? withinBound(request) : new PendingRequest(request));
            return;
        }
        // A change to a queue, which is replicated, leaves its receipt in the ledger.
        if (request.startsGrant() || request.isReplicated()) {
            sweeper.noteUse(request.operation().slot());
        }
        route(new GatedRequest(this, request));
    }

    /** Answers after the next check-in with any primary: one shard that is down must not keep a service from starting. */
    public void connect(Callback<Boolean> callback) {
        transport.connect(Callback.of(
                known -> {
                    connecting.add(callback);
                    gates.stream().filter(gate -> !gate.isCheckingIn()).toList().forEach(Gate::checkIn);
                },
                callback::onFailure));
    }

    /** Whether a primary that answers is closed only because nothing is known of its past, as at its first start. */
    public boolean isUnproven() {
        return gates.stream().anyMatch(gate -> {
            CheckIn last = gate.last();
            return last != null && last.isUnproven() && gate.failure() == null;
        });
    }

    /** Runs {@code step} once {@link #isUnproven} is false, and each primary has had a moment to answer. */
    public void whenProven(Runnable step) {
        awaitingProof.add(step);
        answersDueAt = loop.now() + patienceNanos;
        if (!hasHeardFromAll()) {
            loop.deadlineIn(patienceNanos, this::serveAwaitingProof);
        }
        serveAwaitingProof();
    }

    /** Empty until the slot's primary has answered. */
    public Optional<ServerInfo> server(int slot) {
        Gate gate = gateOf(slot);
        CheckIn last = gate == null ? null : gate.last();
        if (gate == null || last == null) {
            return Optional.empty();
        }
        String term = Objects.requireNonNullElse(gate.passes.hiddenTerm(slot), last.era());
        return Optional.of(new ServerInfo(term, last.evictionPolicy(), last.replicas()));
    }

    /** Identifies the process of a single server; empty until it has answered. */
    public String run() {
        CheckIn last = gates.isEmpty() ? null : gates.get(0).last();
        return last == null ? "" : last.run();
    }

    /** The listener is told which slots are now on another server, whose data may be older. */
    public Cancellable onReplacement(Consumer<IntPredicate> listener) {
        replacementListeners.add(listener);
        return () -> replacementListeners.remove(listener);
    }

    /** Ends this client's memberships. Its leases must all end in this same step. Releases can still be sent. */
    public void leave(Runnable done) {
        left = true;
        sweeper.stop();
        int[] unanswered = {gates.size() + 1};
        Loop.Timer deadline = loop.in(LEAVING_NANOS, () -> {
            unanswered[0] = 0;
            done.run();
        });
        Runnable onLeft = () -> {
            if (--unanswered[0] == 0) {
                loop.cancel(deadline);
                done.run();
            }
        };
        for (Gate gate : gates) {
            gate.stop().forEach(gate::hold);
            gate.leave(onLeft);
        }
        onLeft.run();
        serveAwaitingProof();
    }

    public void close() {
        transport.close();
    }

    /** A renewal that takes no pass is still worth no more than this client's membership. */
    private PendingRequest withinBound(Request request) {
        Callback<Reply> bounded = request.callback().from(reply -> {
            Gate gate = gateOf(request.operation().slot());
            long millis = gate == null ? 0 : gate.membership.validMillisAt(reply.asOf());
            return new Reply(reply.value(), reply.asOf(), reply.repeated(), millis);
        });
        return new PendingRequest(
                request,
                bounded,
                null,
                Math.min(request.leaseMillis(), settings.leaseTime().toMillis()));
    }

    void route(GatedRequest request) {
        Gate gate = gateOf(request.slot());
        if (gate != null) {
            request.sendThrough(gate);
            return;
        }
        Failure unserved = new Failure(Failure.Kind.NOT_RUN, "no primary serves slot " + request.slot(), null);
        transport.connect(Callback.of(
                known -> {
                    if (gateOf(request.slot()) == null) {
                        request.onFailure(unserved);
                    } else {
                        route(request);
                    }
                },
                request::onFailure));
    }

    void noteRefusal(Gate gate, int slot, Passes.Refusal refusal) {
        String before = gate.passes.hiddenTerm(slot);
        gate.passes.note(slot, refusal);
        CheckIn state = gate.last();
        if (state != null) {
            gate.coverage.want(slot, gate.shard().slots(), state, loop.now());
        }
        if (!Objects.equals(before, gate.passes.hiddenTerm(slot))) {
            tellReplaced(other -> other == slot);
        }
    }

    void onCheckIn(Gate gate, @Nullable CheckIn before, CheckIn answer) {
        if (before != null && !before.era().equals(answer.era())) {
            tellReplaced(gate.shard().slots()::get);
        }
        takeConnecting().forEach(callback -> callback.onAnswer(true));
        serveAwaitingProof();
    }

    boolean hasOnePrimary() {
        return gates.size() == 1;
    }

    Optional<List<CheckIn>> othersSince(Gate asker, long time) {
        List<CheckIn> answers = gates.stream()
                .filter(gate -> gate != asker)
                .map(gate -> gate.lastSince(time))
                .filter(Objects::nonNull)
                .toList();
        return answers.size() == gates.size() - 1 ? Optional.of(answers) : Optional.empty();
    }

    void checkInElsewhere(Gate asker) {
        gates.stream()
                .filter(gate -> gate != asker && gate.failure() == null && !gate.isCheckingIn())
                .forEach(Gate::checkIn);
    }

    void onCheckInFailed() {
        List<Failure> failures =
                gates.stream().map(Gate::failure).filter(Objects::nonNull).toList();
        if (failures.size() == gates.size()) {
            takeConnecting().forEach(callback -> callback.onFailure(failures.get(0)));
        }
        serveAwaitingProof();
    }

    private void tellReplaced(IntPredicate slots) {
        sweeper.noteReplaced(slots);
        List.copyOf(replacementListeners).forEach(listener -> listener.accept(slots));
    }

    private List<Callback<Boolean>> takeConnecting() {
        List<Callback<Boolean>> callbacks = List.copyOf(connecting);
        connecting.clear();
        return callbacks;
    }

    private boolean hasHeardFromAll() {
        return gates.stream().allMatch(gate -> gate.last() != null || gate.failure() != null);
    }

    private void serveAwaitingProof() {
        if (!awaitingProof.isEmpty()
                && (left || (!isUnproven() && (hasHeardFromAll() || loop.now() >= answersDueAt)))) {
            List<Runnable> steps = List.copyOf(awaitingProof);
            awaitingProof.clear();
            steps.forEach(Runnable::run);
        }
    }

    private @Nullable Gate gateOf(int slot) {
        for (int i = 0; i < gates.size(); i++) {
            if (gates.get(i).shard().slots().get(slot)) {
                return gates.get(i);
            }
        }
        return null;
    }

    /** A gate stays with its address, or else goes with its slots to the server that has replaced it. */
    private void follow(List<Shard> shards) {
        if (left) {
            return;
        }
        List<Gate> unmatched = new ArrayList<>(gates);
        List<Gate> next = new ArrayList<>();
        for (Shard shard : shards) {
            Gate gate = unmatched.stream()
                    .filter(old -> old.shard().address().equals(shard.address()))
                    .findFirst()
                    .or(() -> unmatched.stream()
                            .filter(old -> isReplacedBy(old, shard, shards))
                            .findFirst())
                    .or(() -> Optional.ofNullable(gateOf(shard.slots().nextSetBit(0)))
                            .map(old -> old.split(shard)))
                    .orElseGet(() -> new Gate(this, shard));
            unmatched.remove(gate);
            next.add(gate);
        }
        gates = next;
        for (int i = 0; i < shards.size(); i++) {
            next.get(i).follow(shards.get(i));
        }
        unmatched.forEach(gate -> gate.retire().forEach(this::route));
    }

    private static boolean isReplacedBy(Gate old, Shard shard, List<Shard> all) {
        return old.shard().slots().intersects(shard.slots())
                && all.stream()
                        .noneMatch(other -> other.address().equals(old.shard().address()));
    }
}
