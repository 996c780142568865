package dev.leasehold.internal.coordination;

import dev.leasehold.LossReason;
import dev.leasehold.internal.lock.Answer;
import dev.leasehold.internal.lock.Claim;
import dev.leasehold.internal.lock.Hold;
import dev.leasehold.internal.lock.Owner;
import dev.leasehold.internal.lock.Release;
import dev.leasehold.internal.lock.Store;
import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Reply;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One claimed task. It is the store of its own claim, so that the lock's {@link Hold} renews it and reports its loss,
 * and the lock's {@link Release} carries its verdict to Redis. Apart from the getters, it is used inside the loop.
 */
public final class Delivery implements Store, Hold.Holder {
    private static final int MAX_REASON_CHARS = 500;

    /** What {@code tasks-settle.lua} can do. */
    enum Verb {
        RENEW,
        DONE,
        RETRY,
        RETURN,
        BURY
    }

    private final Puller puller;
    private final TaskStore tasks;
    private final Claim claim;
    private final int attempt;
    private final byte[] packed;
    private final long token;
    private final Errand errand;
    private @Nullable Hold hold;
    private @Nullable Verb verdict;
    private long verdictMicros;
    private String reason = "";
    private boolean begun;

    Delivery(Puller puller, Owner owner, String id, int attempt, byte[] packed, long token, Errand errand) {
        this.puller = puller;
        this.attempt = attempt;
        this.packed = packed;
        this.token = token;
        this.errand = errand;
        tasks = puller.tasks;
        claim = new Claim(this, id, owner, tasks.engine.settings().leaseTime().toMillis());
    }

    public String id() {
        return claim.name();
    }

    public int attempt() {
        return attempt;
    }

    public long token() {
        return token;
    }

    public byte[] payload() {
        return TaskStore.unpack(packed);
    }

    public void ensureReadable() {
        TaskStore.ensureReadable(packed);
    }

    /** Runs the handler so that a loss interrupts it. A batch's deliveries share one. */
    public Errand errand() {
        return errand;
    }

    /** From any thread. */
    public boolean isValid() {
        return tasks.engine.loop().call(() -> hold != null && hold.check());
    }

    /** Returns whether the handler may start. From then on the attempt counts, even if its lease is lost. */
    public boolean begin() {
        begun = isValid() && !puller.isStopped();
        return begun;
    }

    /** Ends the delivery of a task that was handled. */
    public void acknowledge() {
        end(Verb.DONE, puller.policy.tick());
    }

    /** Ends a failed attempt. Returns whether it was the last. */
    public boolean fail(String why) {
        boolean last = attempt >= puller.policy.maxAttempts();
        reason = why.substring(0, Math.min(why.length(), MAX_REASON_CHARS));
        end(last ? Verb.BURY : Verb.RETRY, puller.policy.delayAfter(attempt));
        return last;
    }

    /** Ends a delivery that does not count as an attempt. */
    public void giveBack() {
        end(Verb.RETURN, Duration.ZERO);
    }

    void startLease(long asOf) {
        if (tasks.engine.isClosed()) {
            Release.inBackground(tasks.engine, claim, false);
            return;
        }
        hold = new Hold(tasks.engine, claim, new Answer.Granted(token, 1, asOf, claim.leaseMillis()), true, false);
        hold.lendTo(this);
    }

    @Override
    public boolean wantsRenewal() {
        return true;
    }

    @Override
    public void onLost(LossReason why) {
        if (begun) {
            tasks.engine.loop().callback(errand::interrupt);
        }
    }

    @Override
    public void renew(Claim task, Callback<Renewal> callback) {
        Callback<Reply> onReply = callback.from(reply -> new Renewal(reply.number() == 1, reply.asOf()));
        tasks.settle(Verb.RENEW, task, task.leaseMillis() * 1000, "", onReply);
    }

    @Override
    public void release(Claim task, Callback<Boolean> callback) {
        if (verdict == null) {
            // The lease was lost, and its release can come before onLost does.
            verdict = begun && !tasks.engine.isClosed() ? Verb.RETRY : Verb.RETURN;
        }
        tasks.settle(verdict, task, verdictMicros, reason, callback.from(reply -> reply.number() == 1));
    }

    @Override
    public void acquire(Claim task, boolean queue, Callback<Answer> callback) {
        throw new UnsupportedOperationException("Tasks are claimed by a puller");
    }

    @Override
    public void inspect(String name, Callback<Optional<Holding>> callback) {
        throw new UnsupportedOperationException("Tasks are read through their store");
    }

    private void end(Verb verb, Duration time) {
        if (hold != null && hold.check()) {
            verdict = verb;
            verdictMicros = TaskStore.micros(time);
            hold.release(held -> puller.onSettled());
            puller.onHandled(true);
        } else {
            puller.onHandled(false);
        }
    }
}
