package dev.leasehold.internal.continuity;

import dev.leasehold.internal.transport.Pass;
import dev.leasehold.internal.transport.PendingRequest;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import org.jspecify.annotations.Nullable;

/** A request whose script takes a pass. It goes out when its {@link Gate} has one that is worth trying. */
final class GatedRequest implements Callback<Reply> {
    private final GatedRedis redis;
    private final Request request;
    private @Nullable Gate gate;
    private @Nullable Pass sentWith;
    private @Nullable Pass refusedWith;
    private Passes.@Nullable Refusal refusal;
    private long checkInsAtRefusal;
    private long changesAtSending;
    private long giveUpAt = Long.MAX_VALUE;
    private boolean repeated;

    GatedRequest(GatedRedis redis, Request request) {
        this.redis = redis;
        this.request = request;
    }

    int slot() {
        return request.operation().slot();
    }

    void sendThrough(Gate current) {
        gate = current;
        long now = redis.loop.now();
        Pass pass = current.passes.of(slot());
        if (request.leaseMillis() > 0 && !current.membership.isListedAt(now)) {
            await(current);
        } else if (request.startsGrant() && current.isClosed() && current.mayHaveOpened(now)) {
            await(current);
        } else if (request.startsGrant() && current.isClosed()) {
            Failure closed = current.refusal();
            redis.loop.next(() -> onFailure(closed));
        } else if ((refusedWith != null && pass.isSameAs(refusedWith))
                || (request.startsGrant() && current.expectsConfirmation(now))) {
            await(current);
        } else {
            sentWith = pass;
            changesAtSending = current.changes();
            long leaseMillis = Math.min(request.leaseMillis(), current.membership.validMillisAt(now));
            redis.transport.send(new PendingRequest(request, this, pass, leaseMillis));
        }
    }

    /** Goes on after the check-in with this number has been answered. */
    void resume(Gate current, long checkIn) {
        if (refusal != null && checkIn <= checkInsAtRefusal) {
            current.hold(this);
            return;
        }
        if (refusal != null) {
            redis.noteRefusal(current, slot(), refusal);
            refusal = null;
        }
        if (refusedWith != null && redis.loop.now() >= giveUpAt) {
            onFailure(current.refusal());
        } else {
            sendAgain();
        }
    }

    @Override
    public void onAnswer(Reply reply) {
        Gate current = gate;
        repeated |= reply.repeated();
        if (current == null) {
            throw new IllegalStateException("A request was answered before it was sent");
        } else if (reply.value() instanceof byte[] text) {
            // A script that takes a pass answers with a bare string only to refuse it.
            onRefused(current, Passes.Refusal.parse(text));
        } else if (request.startsGrant() && current.changes() != changesAtSending) {
            // This client has since reclaimed its leases, and that left this one out.
            repeated = true;
            redis.route(this);
        } else {
            long validMillis = current.membership.validMillisAt(reply.asOf());
            request.callback().onAnswer(new Reply(reply.value(), reply.asOf(), repeated, validMillis));
        }
    }

    @Override
    public void onFailure(Failure failure) {
        boolean mayHaveRun = repeated && failure.kind() != Failure.Kind.REFUSED;
        request.callback().onFailure(mayHaveRun ? failure.as(Failure.Kind.UNKNOWN) : failure);
    }

    private void onRefused(Gate current, Passes.Refusal refused) {
        refusedWith = sentWith;
        if (current.changes() != changesAtSending) {
            // The refusal may be older than what the gate knows.
            refusedWith = null;
            sendAgain();
        } else if (current.passes.explains(slot(), refused)) {
            redis.noteRefusal(current, slot(), refused);
            sendAgain();
        } else {
            refusal = refused;
            checkInsAtRefusal = current.checkInsSent();
            await(current);
        }
    }

    private void sendAgain() {
        if (request.isUrgent()) {
            // A renewal can put a lease back, so only its holder may repeat it: the lease may have been closed by now.
            onFailure(new Failure(Failure.Kind.NOT_RUN, "Redis had to be checked for a restart first", null));
        } else {
            redis.route(this);
        }
    }

    private void await(Gate current) {
        if (refusedWith != null) {
            giveUpAt = Math.min(giveUpAt, redis.loop.now() + redis.patienceNanos);
        }
        current.hold(this);
    }
}
