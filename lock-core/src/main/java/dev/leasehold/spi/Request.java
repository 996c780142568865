package dev.leasehold.spi;

/** One use of an {@link Operation}. */
public final class Request {
    /** Each class has connections of its own, so that none waits behind another. No order holds between them. */
    public enum Traffic {
        /** The client's own requests, and those that are {@linkplain #urgently urgent}. */
        LOCKS,
        /** An extension's other requests, which can be large. */
        DATA,
        /** Those that wait for a replica, which blocks their connection. */
        REPLICATED
    }

    private final Operation operation;
    private final byte[][] keys;
    private final byte[][] args;
    private final Callback<Reply> callback;
    private long leaseMillis;
    private boolean startsGrant;
    private boolean urgent;
    private boolean replicated;
    private boolean confirmed;

    // Set by the transport.
    private Traffic traffic = Traffic.LOCKS;
    private boolean sent;
    private boolean onReplica;

    public Request(Operation operation, byte[][] keys, byte[][] args, Callback<Reply> callback) {
        this.operation = operation;
        this.keys = keys;
        this.args = args;
        this.callback = callback;
    }

    /** Says that this request may extend a lease, so the word of a primary that has been replaced is not enough. */
    public Request forLease(long millis) {
        leaseMillis = millis;
        return this;
    }

    /** As {@link #forLease}, for a request that may start one. It fails while the server is closed. */
    public Request forGrant(long millis) {
        startsGrant = true;
        return forLease(millis);
    }

    public boolean startsGrant() {
        return startsGrant;
    }

    /** Sends it as lock traffic, ahead of the queue. For renewals, and only if the request and its reply are small. */
    public Request urgently() {
        urgent = true;
        return this;
    }

    /**
     * Has it answered only once a replica has its writes, if the primary has a replica. If none acknowledges in half the
     * command timeout, it fails as {@link Failure.Kind#UNKNOWN}. With no replica, or a server that denies {@code WAIT},
     * it is answered as usual, unless the client has {@code replicaAcks}.
     *
     * <p>{@code WAIT} covers only what its own connection wrote. So a script that finds its work done by an earlier
     * attempt must still write something.
     */
    public Request replicated() {
        replicated = true;
        return this;
    }

    /**
     * Under Sentinel and Cluster, keeps a primary that has been replaced from answering. A confirmed read cannot miss a
     * confirmed, {@linkplain #replicated replicated} change that was acknowledged by the new primary before it was sent.
     * For that, such a change can take half a second after a failover or the client's start.
     */
    public Request confirmed() {
        confirmed = true;
        return this;
    }

    public boolean needsConfirmation() {
        return confirmed;
    }

    public boolean isReplicated() {
        return replicated;
    }

    /** Once it is answered: whether a replica has acknowledged it. */
    public boolean isOnReplica() {
        return onReplica;
    }

    /** For the transport to call. */
    public void setOnReplica(boolean onReplica) {
        this.onReplica = onReplica;
    }

    public Traffic traffic() {
        return traffic;
    }

    /** For the transport to call. */
    public void setTraffic(Traffic traffic) {
        this.traffic = traffic;
    }

    /** While false, the request has yet to leave, so its answer will be newer than anything that has happened. */
    public boolean isSent() {
        return sent;
    }

    /** For the transport to call. */
    public void markSent() {
        sent = true;
    }

    public Operation operation() {
        return operation;
    }

    public byte[][] keys() {
        return keys;
    }

    public byte[][] args() {
        return args;
    }

    public Callback<Reply> callback() {
        return callback;
    }

    /** Zero unless the request may start or extend a lease. */
    public long leaseMillis() {
        return leaseMillis;
    }

    public boolean isUrgent() {
        return urgent;
    }
}
