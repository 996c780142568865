package dev.leasehold.internal.transport;

import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Request.Traffic;
import dev.leasehold.spi.support.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code WAIT} that ends a pipeline whose writes have to reach replicas. It covers that connection's writes. */
final class ReplicaAcks {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    private enum Scope {
        NOTHING,
        /** Grants and renewals, as the {@code replicaAcks} setting demands. */
        LEASES,
        EVERYTHING,
        /** Everything, until the server turns out to deny {@code WAIT}. */
        EVERYTHING_IF_ALLOWED
    }

    private final int replicas;
    private final long waitMillis;
    private Scope scope;

    /** {@code setting} is the client's {@code replicaAcks}. */
    ReplicaAcks(Traffic traffic, int setting, Duration commandTimeout) {
        replicas = Math.max(1, setting);
        // Leaves time for the reply. Zero would mean for ever.
        waitMillis = Math.max(1, commandTimeout.toMillis() / 2);
        if (traffic == Traffic.REPLICATED) {
            scope = setting > 0 ? Scope.EVERYTHING : Scope.EVERYTHING_IF_ALLOWED;
        } else {
            scope = setting > 0 ? Scope.LEASES : Scope.NOTHING;
        }
    }

    boolean appliesTo(PendingRequest request) {
        return scope == Scope.LEASES ? request.awaitsReplicas : scope != Scope.NOTHING;
    }

    /** Whether changes wait even where the server has no replica, and so fail. */
    boolean isRequired() {
        return scope == Scope.EVERYTHING;
    }

    boolean isDenied() {
        return scope == Scope.NOTHING;
    }

    byte[][] command() {
        return new byte[][] {Text.bytes("WAIT"), Text.bytes(replicas), Text.bytes(waitMillis)};
    }

    /** Returns why the pipeline's writes do not count, or null if they do. Redis has not undone them. */
    @Nullable
    Failure check(@Nullable Object reply, Server server) {
        if (reply instanceof Long acknowledged && acknowledged >= replicas) {
            return null;
        }
        if (!(reply instanceof ErrorReply error)) {
            String why = "only " + reply + " of the " + replicas + " required replicas of Redis at " + server.address()
                    + " acknowledged it within " + waitMillis + " ms";
            return new Failure(Failure.Kind.UNKNOWN, why, null);
        }
        if (!error.deniesCommand()) {
            return error.toFailure(server.address()).as(Failure.Kind.UNKNOWN);
        }
        if (scope == Scope.EVERYTHING_IF_ALLOWED) {
            scope = Scope.NOTHING;
            server.loop()
                    .log(() -> LOG.warn(
                            "Redis at {} denies WAIT, so a failover can lose changes that were acknowledged: {}",
                            server.address(),
                            error.message()));
        }
        return isDenied()
                ? null
                : new ErrorReply(error.message() + " (replicaAcks needs WAIT)").toFailure(server.address());
    }
}
