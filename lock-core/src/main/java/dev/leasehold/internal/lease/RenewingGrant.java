package dev.leasehold.internal.lease;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.leasehold.LossReason;
import dev.leasehold.internal.Settings;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.transport.Retry;
import dev.leasehold.spi.Answer;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Claim;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Grant;
import dev.leasehold.spi.GrantStore;
import dev.leasehold.spi.Owner;
import java.util.BitSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A granted claim: how long it is valid, and the watchdog that renews it or declares it lost.
 *
 * <p>However long its key lasts in Redis, it is valid for at most the client's {@code leaseTime} after Redis last
 * confirmed it. That is what bounds the wait of a server that has lost it. So a long fixed lease is renewed too, but
 * never past its end.
 */
public final class RenewingGrant implements Grant, Callback<GrantStore.Renewal> {
    /** Other clients wait while a grant passes between local waiters. Its tokens bound the number of passes. */
    private static final long PASSING_NANOS = MILLISECONDS.toNanos(5);

    /** A hot lock is released within this, which saves the request to confirm an offer. */
    private static final long CONFIRM_OFFER_NANOS = MILLISECONDS.toNanos(10);

    private static final long NO_END = Long.MAX_VALUE;

    private final Engine engine;
    private final Loop loop;
    private final Settings settings;

    private final long grantedAt;
    private long lastToken;
    private Claim claim;
    private long leaseMillis;
    private long nextToken;
    private long keepUntil;

    /** Before this time, a release has nothing to tell Redis: the key as it was granted is the minimum hold. */
    private long holdStandsUntil;

    /** No renewal takes it past this. */
    private long endsAt;

    private volatile long validUntil;
    private State state = State.HELD;
    private boolean inDoubt;
    private boolean wasReclaimed;
    private @Nullable Holder holder;
    private Loop.@Nullable Timer timer;
    private @Nullable Retry<GrantStore.Renewal> renewal;
    private @Nullable Runnable whenConfirmed;

    private enum State {
        HELD,
        /** Its holder has gone without a close, so it is left to run out. */
        ABANDONED,
        /** A replaced primary may give its name to another when its present time ends, so it must not outlast that. */
        RUNNING_OUT,
        ENDED
    }

    /** {@code inDoubt} says that a request for this claim went unanswered, and may yet run. */
    public RenewingGrant(Engine engine, Claim claim, Answer.Granted granted, LeaseSettings lease, boolean inDoubt) {
        this.engine = engine;
        this.claim = claim;
        this.inDoubt = inDoubt;
        loop = engine.loop;
        settings = engine.settings;
        leaseMillis = lease.leaseMillis();
        grantedAt = loop.now();
        nextToken = granted.firstToken();
        lastToken = nextToken + granted.tokens() - 1;
        keepFor(lease.minHoldNanos());
        if (lease.keyIsTheHold() && !inDoubt && !(claim.store() instanceof StatefulStore)) {
            // After a longer job, the round trip costs little and shows whether the key was taken away meanwhile.
            holdStandsUntil = granted.asOf() + LeaseSettings.HOLD_MARGIN_NANOS;
        }
        endsAt = lease.renewed() ? NO_END : settings.validUntil(granted.asOf(), leaseMillis);
        validUntil = validUntil(settings, granted, lease);
        engine.grants.add(this);
        engine.highestToken = Math.max(engine.highestToken, lastToken);
        scheduleRenewal(granted.asOf(), bound(settings, granted.millis(), leaseMillis), 0);
    }

    static long validUntil(Settings settings, Answer.Granted granted, LeaseSettings lease) {
        return settings.validUntil(granted.asOf(), bound(settings, granted.millis(), lease.leaseMillis()));
    }

    private static long bound(Settings settings, long confirmedMillis, long leaseMillis) {
        return Math.min(
                Math.min(confirmedMillis, leaseMillis), settings.leaseTime().toMillis());
    }

    /** May be read from outside the loop. */
    long validUntil() {
        return validUntil;
    }

    /** Whether a fixed lease was confirmed for the whole of its time. */
    boolean reachedItsEnd() {
        return validUntil >= endsAt;
    }

    String name() {
        return claim.name();
    }

    Claim claim() {
        return claim;
    }

    boolean isOwnedBy(Owner owner) {
        return claim.owner().equals(owner);
    }

    boolean isIn(BitSet slots) {
        int slot = claim.store().slotOf(claim);
        return slot >= 0 && slots.get(slot);
    }

    /** Returns the new holder's token. */
    public long lendTo(Holder next) {
        holder = next;
        return nextToken++;
    }

    /** For a grant that was pushed, whose key lasts only as long as the waiter's place did. */
    void confirmSoon() {
        loop.cancel(timer);
        timer = loop.at(grantedAt + CONFIRM_OFFER_NANOS, this::renew);
    }

    boolean canPassTo(LeaseSettings next) {
        return endsAt == NO_END
                && keepUntil == 0
                && next.renewed()
                && next.minHoldNanos() == 0
                && next.leaseMillis() == claim.leaseMillis()
                && nextToken <= lastToken
                && loop.now() - grantedAt < PASSING_NANOS;
    }

    /** Renews now. {@code done} runs once a renewal that is sent from now on has been answered, or this has ended. */
    void reclaim(long leastNanos, Runnable done) {
        if (!check()) {
            done.run();
            return;
        }
        if (validUntil - loop.now() < leastNanos) {
            endsAt = validUntil;
            state = state == State.HELD ? State.RUNNING_OUT : state;
        }
        wasReclaimed = true;
        renewNow(done);
    }

    /** Whether {@link #extend} is allowed. */
    boolean canBeExtended() {
        return state == State.HELD;
    }

    /** Moves a fixed lease's end to no less than this long from now. {@code done} runs as for {@link #reclaim}. */
    void extend(long millis, Runnable done) {
        endsAt = Math.max(endsAt, settings.validUntil(loop.now(), millis));
        leaseMillis = Math.max(leaseMillis, millis);
        // A release keeps trying for as long as the claim says that its key can last.
        claim = new Claim(claim.store(), claim.name(), claim.owner(), Math.max(claim.leaseMillis(), millis));
        renewNow(done);
    }

    /** However this grant ends, its name is to stay taken for this long from now. */
    void keepFor(long nanos) {
        keepUntil = nanos == 0 ? 0 : loop.now() + nanos + settings.driftAllowanceNanos(nanos);
        holdStandsUntil = 0;
    }

    /** Gives up its spare tokens, so that it is released rather than passed to a local waiter. */
    Owner pin() {
        lastToken = nextToken - 1;
        return claim.owner();
    }

    private void renewNow(Runnable done) {
        Runnable earlier = whenConfirmed;
        whenConfirmed = earlier == null
                ? done
                : () -> {
                    earlier.run();
                    done.run();
                };
        stopRenewal();
        startRenewal();
    }

    @Override
    public boolean check() {
        if (state != State.ENDED && loop.now() >= validUntil) {
            lose(state == State.ABANDONED ? LossReason.ABANDONED : LossReason.EXPIRED);
        }
        return state != State.ENDED;
    }

    @Override
    public void release(Consumer<Boolean> done) {
        end();
        if (loop.now() < holdStandsUntil) {
            engine.minimumHolds.add(claim, keepUntil);
            done.accept(true);
        } else {
            Release.start(engine, claim, inDoubt, keepUntil, held -> done.accept(held || loop.now() >= validUntil));
        }
    }

    @Override
    public <T> void endWith(Consumer<Callback<T>> attempt, Callback<T> callback) {
        end();
        Retry.within(
                loop,
                engine.timeoutNanos,
                attempt,
                Callback.of(
                        answer -> {
                            if (inDoubt) {
                                Release.inBackground(engine, claim, true);
                            }
                            callback.onAnswer(answer);
                        },
                        failure -> {
                            Release.inBackground(engine, claim, inDoubt);
                            callback.onFailure(failure);
                        }));
    }

    private void end() {
        state = State.ENDED;
        engine.grants.remove(this);
        stopRenewal();
        tellConfirmed();
    }

    void lose(LossReason reason) {
        if (state == State.ENDED) {
            return;
        }
        end();
        loop.contain(() -> releaseAfter(reason));
        if (holder != null) {
            holder.onLost(reason);
        }
    }

    /** Sets the timer again if a step that threw has lost it. */
    void repair() {
        if (state != State.ENDED && (timer == null || !timer.isPending())) {
            timer = reachedItsEnd() ? loop.at(validUntil, this::check) : loop.in(0, this::renew);
        }
    }

    private void releaseAfter(LossReason reason) {
        // The key may outlive the lease, since a renewal can have run unanswered. The holder hears first.
        long notice = reason == LossReason.EXPIRED || reason == LossReason.ABANDONED
                ? validUntil
                        + settings.driftAllowanceNanos(MILLISECONDS.toNanos(bound(settings, leaseMillis, leaseMillis)))
                : 0;
        if (notice > loop.now()) {
            loop.at(notice, () -> Release.start(engine, claim, inDoubt, keepUntil, null));
        } else {
            Release.start(engine, claim, inDoubt, keepUntil, null);
        }
    }

    @Override
    public void onAnswer(GrantStore.Renewal answer) {
        renewal = null;
        if (!check()) {
            return;
        }
        if (answer.held()) {
            long millis = bound(settings, answer.validMillis(), leaseMillis);
            validUntil = Math.max(validUntil, Math.min(endsAt, settings.validUntil(answer.asOf(), millis)));
            loop.cancel(timer);
            scheduleRenewal(answer.asOf(), millis, loop.now() + MILLISECONDS.toNanos(millis) / 30);
            tellConfirmed();
        } else {
            lose(LossReason.REVOKED);
        }
    }

    @Override
    public void onFailure(Failure failure) {
        settings.emit(loop, listener -> listener.renewalFailed(claim.name()));
    }

    private void scheduleRenewal(long asOf, long confirmedMillis, long earliest) {
        if (reachedItsEnd()) {
            timer = loop.at(validUntil, this::check);
            return;
        }
        long nanos = MILLISECONDS.toNanos(confirmedMillis);
        long due = asOf + nanos / 3;
        // Rounding down makes renewals fall due together, so that they travel together.
        due -= Math.floorMod(due, Math.max(1, nanos / 30));
        timer = loop.at(Math.min(Math.max(due, earliest), validUntil), this::renew);
    }

    private void renew() {
        if (!check()) {
            return;
        }
        // A fixed lease is often left to run out on purpose.
        if (holder == null || (endsAt == NO_END && !holder.wantsRenewal())) {
            state = State.ABANDONED;
            endsAt = validUntil;
            timer = loop.at(validUntil, this::check);
        } else {
            startRenewal();
        }
    }

    private void startRenewal() {
        holdStandsUntil = 0;
        timer = loop.at(validUntil, this::check);
        long least = MILLISECONDS.toNanos(bound(settings, leaseMillis, leaseMillis)) / 60;
        long patience = Math.max((validUntil - loop.now()) / 4, least);
        renewal = new Retry<>(loop, callback -> claim.store().renew(claimFromNow(), callback), patience, this);
        renewal.asLockTraffic().start();
    }

    private void stopRenewal() {
        loop.cancel(timer);
        if (renewal != null) {
            renewal.stop();
            renewal = null;
            // On a server that has lost its data, a late renewal can put the lease back after its release.
            inDoubt |= wasReclaimed && state == State.ENDED;
        }
    }

    /** The claim with the time for which Redis is to keep its key from now on. */
    private Claim claimFromNow() {
        long now = loop.now();
        long millis = leaseMillis;
        if (endsAt != NO_END) {
            long left = Math.max(0, endsAt - now);
            millis = NANOSECONDS.toMillis(left + 2 * settings.driftAllowanceNanos(left));
        }
        millis = Math.max(millis, NANOSECONDS.toMillis(keepUntil - now) + 1);
        return millis == claim.leaseMillis() ? claim : new Claim(claim.store(), claim.name(), claim.owner(), millis);
    }

    private void tellConfirmed() {
        Runnable done = whenConfirmed;
        whenConfirmed = null;
        if (done != null) {
            done.run();
        }
    }
}
