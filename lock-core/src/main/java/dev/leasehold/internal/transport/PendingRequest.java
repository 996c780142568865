package dev.leasehold.internal.transport;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Request} on its way, with what the transport has to remember between its tries. */
public final class PendingRequest {
    /** The failure of a {@linkplain #aboutServer request about a server} whose key has left that server. */
    public static final Failure KEY_MOVED = new Failure(Failure.Kind.NOT_RUN, "its slot has moved, or is moving", null);

    enum Travel {
        /** In one command with the other requests of its operation. */
        BATCHED,
        /** In a command of its own, so that an error is its own. */
        ALONE,
        /** Alone and after {@code ASKING}, to the node that is importing its slot. */
        ASKING
    }

    final Operation operation;
    final byte[][] keys;
    final byte[][] args;
    final long leaseMillis;
    final boolean urgent;
    final Request.Traffic traffic;
    final @Nullable Pass pass;
    boolean awaitsReplicas;
    boolean followsKey = true;
    Travel travel = Travel.BATCHED;
    boolean repeated;
    int redirects;
    long queuedAt = Long.MAX_VALUE;
    private final Request request;
    private final Callback<Reply> callback;

    public PendingRequest(Request request) {
        this(request, request.callback(), null, request.leaseMillis());
    }

    /** {@code callback} and {@code leaseMillis} stand in for the request's own. */
    public PendingRequest(Request request, Callback<Reply> callback, @Nullable Pass pass, long leaseMillis) {
        this.request = request;
        this.callback = callback;
        this.pass = pass;
        this.leaseMillis = leaseMillis;
        operation = request.operation();
        keys = request.keys();
        args = request.args();
        urgent = request.isUrgent();
        traffic = request.traffic();
        awaitsReplicas = leaseMillis > 0;
    }

    /** For a request about the slot's present primary. It needs the witnesses' word as a lease does, but no replica's. */
    public static PendingRequest aboutServer(Request request, long leaseMillis) {
        PendingRequest pending = new PendingRequest(request, request.callback(), null, leaseMillis);
        pending.awaitsReplicas = false;
        pending.followsKey = false;
        return pending;
    }

    public int slot() {
        return operation.slot();
    }

    /** Zero unless the request may start or extend a lease. */
    public long leaseMillis() {
        return leaseMillis;
    }

    public boolean needsConfirmation() {
        return request.needsConfirmation();
    }

    public boolean isChange() {
        return request.isReplicated();
    }

    void markSent() {
        request.markSent();
    }

    void setOnReplica(boolean onReplica) {
        request.setOnReplica(onReplica);
    }

    public boolean isRepeated() {
        return repeated;
    }

    /** Records that the request has run, though it is to be sent again. */
    public PendingRequest markRepeated() {
        repeated = true;
        return this;
    }

    public void answer(Reply reply) {
        callback.onAnswer(reply);
    }

    public void fail(Failure failure) {
        boolean mayHaveRun = repeated && failure.kind() != Failure.Kind.REFUSED;
        callback.onFailure(mayHaveRun ? failure.as(Failure.Kind.UNKNOWN) : failure);
    }

    /** How many elements of the command's reply are this request's. */
    int width() {
        return operation.isPerKey() ? keys.length : 1;
    }

    /** Returns this request in parts that each travel alone. A slot that is moving serves only one key at a time. */
    List<PendingRequest> apart(long asOf) {
        travel = travel == Travel.BATCHED ? Travel.ALONE : travel;
        if (width() == 1) {
            return List.of(this);
        }
        List<@Nullable Object> results = Arrays.asList(new Object[keys.length]);
        Callback<Reply> all = Callback.afterAll(keys.length, callback.from(last -> new Reply(results, asOf, repeated)));
        List<PendingRequest> parts = new ArrayList<>(keys.length);
        for (byte[] key : keys) {
            int index = parts.size();
            Request single = new Request(operation, new byte[][] {key}, args, all.from(reply -> {
                results.set(index, reply.list().get(0));
                return reply;
            }));
            single.setTraffic(traffic);
            if (needsConfirmation()) {
                single.confirmed();
            }
            if (isChange()) {
                single.replicated();
            }
            PendingRequest part = new PendingRequest(single);
            part.travel = Travel.ALONE;
            part.repeated = repeated;
            parts.add(part);
        }
        return parts;
    }

    long sizeInBytes() {
        long size = 0;
        for (byte[] key : keys) {
            size += key.length;
        }
        for (byte[] arg : args) {
            size += arg.length;
        }
        return size;
    }
}
