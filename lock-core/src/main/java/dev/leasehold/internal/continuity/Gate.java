package dev.leasehold.internal.continuity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.leasehold.internal.runtime.Backoff;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.topology.Topology;
import dev.leasehold.internal.transport.PendingRequest;
import dev.leasehold.internal.transport.Shard;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.Subscriber;
import dev.leasehold.spi.support.Text;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The client's side of one primary's gate, whose state is in Redis ({@code gate.lua}): its check-ins with that primary,
 * and with whichever server takes its place. They keep the client a member, bring the passes that requests need, and
 * call on it to reclaim its leases.
 */
final class Gate implements Subscriber {
    private static final Script CHECK_IN = Script.load("tokens", "publish", "gate", "members", "rounds", "check-in");
    private static final int SPARE_HOMES = 2;
    private static final long CLOSED_POLL_MILLIS = 200;
    private static final long REPEAT_MILLIS = 800;
    private static final long LONGEST_EAGER_POLL_MILLIS = 50;

    final Membership membership;
    final Passes passes;
    final SlotCoverage coverage;

    private final GatedRedis redis;
    private final Loop loop;
    private final ClosureReporter reporter;
    private List<GatedRequest> held = new ArrayList<>();
    private Shard shard;
    /** The slot in which this primary keeps the gate's key. */
    private int home;

    private @Nullable CheckIn last;
    private @Nullable Failure failure;
    private Loop.@Nullable Timer timer;
    private State state = State.IDLE;
    private long sent;
    private long sentLastAt;
    private long sentAtLastAnswer;
    private long lastAnswerSentAt = Long.MIN_VALUE;
    private long answeredAt;
    private long confirmationDeadline;
    // The numbers of the last round for which this client began to reclaim, and of the last for which it finished.
    private long reclaiming;
    private long reclaimed;
    private long tokenBound;
    private long changes;
    private @Nullable Runnable whenNoneInFlight;
    private int inFlight;
    private int failures;
    /** Check-ins in a row that were brought forward because requests are held. */
    private int eagerPolls;

    private enum State {
        IDLE,
        CHECKING_IN,
        /** Something has happened that the check-in in flight does not carry. */
        CHECKING_IN_AND_AGAIN,
        STOPPED
    }

    Gate(GatedRedis redis, Shard shard) {
        this.redis = redis;
        this.shard = shard;
        loop = redis.loop;
        membership = new Membership(redis.settings, redis.role);
        coverage = new SlotCoverage(redis.settings, time -> redis.othersSince(this, time));
        passes = new Passes(redis.keys(), redis.role, coverage);
        reporter = new ClosureReporter(loop, redis.settings);
    }

    /** For a new primary, whose slots come from this one's. The members of this one are those who may hold leases there. */
    Gate split(Shard moved) {
        Gate next = new Gate(redis, moved);
        next.last = last;
        next.membership.takeCopyOf(membership);
        return next;
    }

    Shard shard() {
        return shard;
    }

    /** Null before the first answer. */
    @Nullable
    CheckIn last() {
        return last;
    }

    /** The last answer, if its check-in was sent after this time. */
    @Nullable
    CheckIn lastSince(long time) {
        return lastAnswerSentAt >= time ? last : null;
    }

    /** Why the latest check-in failed, or null if it did not. */
    @Nullable
    Failure failure() {
        return failure;
    }

    boolean isClosed() {
        return last != null && !last.isOpen();
    }

    /** Whether a closed server should be asked again before a grant is refused. Many members poll too slowly for that. */
    boolean mayHaveOpened(long now) {
        return state == State.IDLE
                && failure == null
                && Objects.requireNonNull(last).expected() > CLOSED_POLL_MILLIS
                && now - answeredAt > MILLISECONDS.toNanos(CLOSED_POLL_MILLIS);
    }

    boolean isCheckingIn() {
        return state != State.IDLE;
    }

    /** Whether a grant had better wait a moment, so that its lease is a full one. */
    boolean expectsConfirmation(long now) {
        return membership.isLimitedToShortLeases() && now < confirmationDeadline;
    }

    /** Counts new terms and rounds. An answer to a request from before one of them may be out of date. */
    long changes() {
        return changes;
    }

    long checkInsSent() {
        return sent;
    }

    Failure refusal() {
        long millisSince = NANOSECONDS.toMillis(loop.now() - answeredAt);
        return ClosureReporter.refusal(shard.address(), Objects.requireNonNull(last), millisSince);
    }

    void follow(Shard next) {
        if (sent == 0 || !next.equals(shard)) {
            shard = next;
            int nextHome = SlotRanges.home(next.slots());
            if (sent > 0 && nextHome != home) {
                redis.unsubscribe(channel());
            }
            home = nextHome;
            passes.keepOnly(next.slots());
            // Its connection also reveals a restart at once, even to an idle client.
            redis.subscribe(home, channel(), this);
            checkIn();
        }
    }

    /** Keeps the request until the next check-in has ended. */
    void hold(GatedRequest request) {
        if (state == State.STOPPED) {
            loop.next(() -> request.onFailure(new Failure(Failure.Kind.SUSPENDED, "the client is closed", null)));
            return;
        }
        held.add(request);
        if (held.size() == 1 && state == State.IDLE && eagerPolls == 0) {
            checkIn();
        } else if (state != State.IDLE && loop.now() - sentLastAt > MILLISECONDS.toNanos(CLOSED_POLL_MILLIS)) {
            // A proxy drops what it had in hand when its server goes, and the connection shows nothing.
            send();
        }
    }

    void checkIn() {
        if (state == State.IDLE) {
            send();
        } else if (state == State.CHECKING_IN) {
            state = State.CHECKING_IN_AND_AGAIN;
        }
    }

    /** Stops checking in, and returns the requests that it held. */
    List<GatedRequest> stop() {
        state = State.STOPPED;
        loop.cancel(timer);
        return takeHeld();
    }

    /** As {@link #stop}, for a primary that serves no slots any more. */
    List<GatedRequest> retire() {
        redis.unsubscribe(channel());
        return stop();
    }

    /** Takes this client off the list, so that no restart waits for it. It must hold no lease. */
    void leave(Runnable done) {
        whenNoneInFlight =
                () -> send(arguments().flag("leaving", true), 0, Callback.of(left -> done.run(), failed -> done.run()));
        // A check-in that ran after this would put the client back on the list.
        changeInFlight(0);
    }

    @Override
    public void onMessage(byte[] message) {
        checkIn();
    }

    @Override
    public void onListening() {
        if (last != null && !isReclaiming()) {
            checkIn();
        }
    }

    private void send() {
        state = State.CHECKING_IN;
        long number = ++sent;
        long sentAt = loop.now();
        sentLastAt = sentAt;
        // Its connection may have gone silent.
        schedule(MILLISECONDS.toNanos(REPEAT_MILLIS));

        send(
                arguments(),
                redis.settings.leaseTime().toMillis(),
                Callback.of(
                        reply -> {
                            changeInFlight(-1);
                            onAnswer(number, sentAt, reply);
                        },
                        failed -> {
                            changeInFlight(-1);
                            onFailure(number, failed);
                        }));
        changeInFlight(1);
    }

    private void changeInFlight(int change) {
        inFlight += change;
        Runnable step = whenNoneInFlight;
        if (inFlight == 0 && step != null) {
            whenNoneInFlight = null;
            step.run();
        }
    }

    private void send(Arguments arguments, long witnessedMillis, Callback<Reply> callback) {
        sendTo(home, shard.slots(), arguments, witnessedMillis, callback);
    }

    /** Once the gate's key has migrated, the gate is where it will be when the whole slot has. */
    private void sendTo(int slot, BitSet slots, Arguments arguments, long witnessedMillis, Callback<Reply> callback) {
        Callback<Reply> orNextSlot = Callback.of(callback::onAnswer, failed -> {
            if (!failed.equals(PendingRequest.KEY_MOVED)
                    || slots.cardinality() <= Math.max(1, shard.slots().cardinality() - SPARE_HOMES)) {
                callback.onFailure(failed);
                return;
            }
            BitSet others = (BitSet) slots.clone();
            others.clear(slot);
            sendTo(SlotRanges.home(others), others, arguments, witnessedMillis, callback);
        });
        byte[] gate = redis.keys().beside(slot, "gate");
        // A slot that is moving serves only one key at a time.
        byte[][] keys = redis.keys().slotCount() > 1
                ? new byte[][] {gate}
                : new byte[][] {gate, redis.keys().ledger(slot)};
        Request request = new Request(Operation.of(CHECK_IN, slot), keys, arguments.words(), orNextSlot);
        redis.transport.send(PendingRequest.aboutServer(request.urgently(), witnessedMillis));
    }

    private Arguments arguments() {
        Arguments arguments = new Arguments()
                .put("id", redis.memberId)
                .put("name", loop.environment().process())
                .put("channel", channelPrefix())
                .put("ranges", SlotRanges.format(shard.slots()))
                .flag("allowsUnproven", redis.settings.allowsUnprovenServer())
                .flag("alone", redis.hasOnePrimary())
                .flag("witnessed", redis.role == ServerRole.WITNESSED)
                .put("longest", last == null ? 0 : last.longestLeaseMillis())
                .put("floor", redis.role == ServerRole.VOTER ? 0 : Math.max(tokenBound, redis.leases.highestToken()))
                .put("reclaimed", reclaimed);
        if (last != null) {
            arguments
                    .put("term", last.term())
                    .put("run", last.run())
                    .put("promotions", last.promotions())
                    .flag("open", last.isOpen());
        }
        membership.describe(arguments, loop.now());
        passes.describe(arguments);
        return arguments;
    }

    private byte[] channel() {
        return Keys.join(channelPrefix(), Text.bytes(redis.memberId));
    }

    private byte[] channelPrefix() {
        return redis.keys().beside(home, "member:");
    }

    private void onAnswer(long number, long sentAt, Reply reply) {
        // Of check-ins that were in flight together, only the first answer is sure to be no older than the last.
        if (state == State.STOPPED || number <= sentAtLastAnswer) {
            return;
        }
        CheckIn answer = new CheckIn(reply);
        CheckIn before = last;
        boolean again = state == State.CHECKING_IN_AND_AGAIN || answer.wantsAnother();
        state = State.CHECKING_IN;
        sentAtLastAnswer = sent;
        answeredAt = loop.now();
        last = answer;
        failure = null;
        failures = 0;
        if (before == null || !before.isOpen()) {
            confirmationDeadline = answeredAt + redis.patienceNanos;
        }
        changes += before != null && !before.term().equals(answer.term()) ? 1 : 0;
        lastAnswerSentAt = sentAt;
        passes.update(answer, shard.slots(), answeredAt);
        if (answer.round() != 0 && answer.round() != reclaiming) {
            tokenBound = membership.tokenBound(answeredAt);
        }
        membership.update(answer, sentAt, reply.asOf());
        reporter.update(shard.address(), answer);
        if (answer.round() != 0 && answer.round() != reclaiming) {
            reclaim(answer);
        }
        redis.onCheckIn(this, before, answer);
        takeHeld().forEach(request -> request.resume(this, number));
        if (coverage.isProving() && !held.isEmpty()) {
            redis.checkInElsewhere(this);
        }
        if (state != State.STOPPED) {
            scheduleNext(answer, (again && !isReclaiming()) || state == State.CHECKING_IN_AND_AGAIN);
        }
    }

    /** A check-in follows as soon as that is done. */
    private boolean isReclaiming() {
        return reclaiming != reclaimed;
    }

    private void reclaim(CheckIn answer) {
        long round = answer.round();
        reclaiming = round;
        changes++;
        BitSet slots = SlotRanges.parse(answer.roundSlots());
        slots.or(shard.slots());
        // A replaced primary's grants still count for a moment. A lease that could expire there within that
        // time could be given to someone else there, so it must not be extended here.
        boolean oldPrimaryMayGrant = redis.role == ServerRole.WITNESSED && !answer.isOpen();
        long leastNanos = oldPrimaryMayGrant ? Topology.slackNanos(answer.longestLeaseMillis()) : 0;
        redis.leases.reclaim(slots, leastNanos, () -> {
            if (reclaiming == round) {
                reclaimed = round;
                checkIn();
            }
        });
    }

    private void onFailure(long number, Failure failed) {
        if (state == State.STOPPED || number <= sentAtLastAnswer) {
            return;
        }
        Failure cause = failed.kind() == Failure.Kind.UNKNOWN ? failed.as(Failure.Kind.NOT_RUN) : failed;
        failure = cause;
        if (number == sent) {
            state = State.IDLE;
            eagerPolls = 0;
            schedule(Backoff.nanos(loop, ++failures));
        }
        takeHeld().forEach(request -> request.onFailure(cause));
        redis.onCheckInFailed();
    }

    private void scheduleNext(CheckIn answer, boolean atOnce) {
        state = State.IDLE;
        if (!held.isEmpty()) {
            // The first is immediate: it may carry a doubt, or find that a member has confirmed this client.
            long millis = Math.min((1L << Math.min(eagerPolls++, 8)) / 2, LONGEST_EAGER_POLL_MILLIS);
            atOnce |= millis == 0;
            schedule(MILLISECONDS.toNanos(millis));
        } else {
            eagerPolls = 0;
            long millis = answer.endsAfterMillis() > 0
                    ? Math.min(answer.endsAfterMillis() + 1, Membership.SHORT_LEASE_MILLIS / 2)
                    : Math.min(answer.endsWithinMillis() + 1, CLOSED_POLL_MILLIS);
            // Together they poll at most once a millisecond, which leaves the server time for the reclaims.
            millis = answer.expected() > CLOSED_POLL_MILLIS ? answer.expected() : millis;
            long period = membership.checkInPeriodNanos();
            schedule(answer.isOpen() ? period : Math.min(MILLISECONDS.toNanos(millis), period));
        }
        if (atOnce) {
            send();
        }
    }

    private void schedule(long delayNanos) {
        // In this order, so that check-ins go on even if setting the timer fails.
        Loop.Timer next = loop.in(delayNanos, this::send);
        loop.cancel(timer);
        timer = next;
    }

    private List<GatedRequest> takeHeld() {
        List<GatedRequest> requests = held;
        held = new ArrayList<>();
        return requests;
    }
}
