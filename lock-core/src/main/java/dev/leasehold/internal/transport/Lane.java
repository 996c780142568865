package dev.leasehold.internal.transport;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Request.Traffic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The queue and the connections of one class of {@link Traffic} at one server. A lone request leaves at once. Requests that
 * arrive during a round trip queue up, and the next {@link Pipeline} carries them all, with no timer to wait for.
 */
final class Lane {
    /** After this many, callers are told at once that there is no connection to be had. */
    private static final int MAX_FAILED_CONNECTS = 3;

    final Server server;
    final Traffic traffic;
    final ReplicaAcks acks;
    private final Loop loop;
    private final ConnectionLimiter limiter = new ConnectionLimiter();
    private final ReplySizes replySizes;
    private final ArrayDeque<PendingRequest> queue = new ArrayDeque<>();
    private final List<Exchange> exchanges = new ArrayList<>(ConnectionLimiter.MAX + 1);
    private Loop.@Nullable Timer timer;
    private long answeredAt = -1;
    private int failedConnects;

    /** Whether a connection has answered, and none has failed since. */
    private boolean mayHaveIdleConnection;

    Lane(Server server, Traffic traffic, ReplicaAcks acks) {
        this.server = server;
        this.traffic = traffic;
        this.acks = acks;
        loop = server.loop();
        replySizes = traffic == Traffic.LOCKS ? ReplySizes.knownToBeSmall() : ReplySizes.unknown();
    }

    void send(PendingRequest request) {
        if (traffic != Traffic.LOCKS) {
            request.queuedAt = loop.now();
        }
        if (request.urgent) {
            queue.addFirst(request);
        } else {
            queue.addLast(request);
        }
        if (limiter.isFar()) {
            loop.noteFarRequest();
        }
        pump();
    }

    /** Finds out whether the server answers, without spending a caller's request on it. */
    void probe() {
        if (nextFreeAt(null) <= loop.now()) {
            start(Exchange.Job.PROBE);
        }
    }

    void failQueued(Failure failure) {
        List<PendingRequest> requests = List.copyOf(queue);
        queue.clear();
        loop.cancel(timer);
        requests.forEach(request -> server.fail(request, failure));
    }

    /** Takes requests from the head of the queue, or returns null if there are none. */
    @Nullable
    Pipeline nextPipeline(long now) {
        if (traffic != Traffic.LOCKS) {
            dropExpired(now);
        }
        if (queue.isEmpty()) {
            return null;
        }
        Pipeline pipeline = new Pipeline(server, acks, now);
        pipeline.fill(queue, replySizes.resultsPerTrip());
        return pipeline;
    }

    void onAnswered(long sentAt, int results, List<?> replies) {
        answeredAt = loop.now();
        mayHaveIdleConnection = true;
        failedConnects = 0;
        server.health().recordAnswer(answeredAt);
        if (traffic != Traffic.LOCKS) {
            replySizes.record(results, replies);
        }
        limiter.recordTrip(sentAt, answeredAt);
    }

    /** These go first, in their order. */
    void sendAgain(List<PendingRequest> requests) {
        for (int i = requests.size() - 1; i >= 0; i--) {
            queue.addFirst(requests.get(i));
        }
    }

    /** Whether an exchange that has its replies should send what is queued, rather than end. */
    boolean hasWorkFor(Exchange exchange) {
        return !queue.isEmpty() && nextFreeAt(exchange) <= loop.now();
    }

    void onEnded(Exchange exchange) {
        exchanges.remove(exchange);
        pump();
    }

    /** A connection could not be opened. */
    void onConnectFailed(Failure failure, long startedAt) {
        boolean othersAreOpen = exchanges.stream().anyMatch(Exchange::isOpen);
        if (othersAreOpen || mayHaveIdleConnection) {
            // It was an extra one, so the queue is left to the others. If there is none after all, the next try counts.
            mayHaveIdleConnection &= exchanges.size() > 1;
            limiter.onExtraRefused(loop.now());
            return;
        }
        boolean hopeless = ++failedConnects >= MAX_FAILED_CONNECTS && traffic != Traffic.LOCKS;
        onFailed(hopeless && !failure.isConclusive() ? failure.as(Failure.Kind.SUSPENDED) : failure, startedAt);
    }

    /** An open connection broke or fell silent, and the pool has dropped the idle ones. */
    void onConnectionFailed(Failure failure, long sentAt) {
        mayHaveIdleConnection = false;
        onFailed(failure, sentAt);
    }

    /** A connection was lost for a reason that is not the server's. */
    void onFailedAlone() {
        mayHaveIdleConnection = false;
        // If a reply did not fit in the heap, the requests beside it get through when each travels alone.
        replySizes.expectTheWorst();
    }

    private void onFailed(Failure failure, long since) {
        // A connection that fails after others have answered says nothing about the server.
        if (answeredAt > since) {
            return;
        }
        limiter.onServerFailed();
        if (traffic != Traffic.LOCKS) {
            // Only lock traffic can declare the server down, or a failing cache would stop the locks.
            server.health().suspect();
        } else if (!server.health().hasAnsweredSince(since)) {
            server.health().recordFailure(failure);
        }
        server.router().onTrouble();
        failQueued(failure.kind() == Failure.Kind.UNKNOWN ? failure.as(Failure.Kind.NOT_RUN) : failure);
    }

    private void pump() {
        if (queue.isEmpty()) {
            return;
        }
        long freeAt = nextFreeAt(null);
        if (freeAt == 0 || freeAt <= loop.now()) {
            start(Exchange.Job.REQUESTS);
        } else if (freeAt != Long.MAX_VALUE && (timer == null || !timer.isPending() || freeAt < timer.time())) {
            loop.cancel(timer);
            timer = loop.at(freeAt, this::pump);
        }
    }

    private long nextFreeAt(@Nullable Exchange ignored) {
        int busy = 0;
        int inFlight = 0;
        int unclaimed = queue.size();
        long lastSentAt = 0;
        for (int i = 0; i < exchanges.size(); i++) {
            Exchange exchange = exchanges.get(i);
            if (exchange != ignored) {
                busy++;
                inFlight += exchange.results();
                // One that is about to open will take the queue.
                unclaimed = exchange.isOpen() ? unclaimed : 0;
                lastSentAt = Math.max(lastSentAt, exchange.sentAt());
            }
        }
        return limiter.nextFreeAt(busy, lastSentAt, inFlight, unclaimed);
    }

    private void start(Exchange.Job job) {
        Exchange exchange = new Exchange(this, job);
        if (!server.callersMayDrive() || !loop.offerToCaller(exchange::runOnCaller)) {
            loop.after(() -> server.link().converse(exchange, false));
        }
        exchanges.add(exchange);
    }

    /** Their callers have given up, and sending them would keep a slow link from ever catching up. */
    private void dropExpired(long now) {
        long oldestWanted = now - Retry.MOST_TIMEOUTS * server.timeoutNanos();
        while (!queue.isEmpty() && queue.getFirst().queuedAt < oldestWanted) {
            String why = "the request waited too long behind others for Redis at " + server.address();
            server.fail(queue.removeFirst(), new Failure(Failure.Kind.NOT_RUN, why, null));
        }
    }
}
