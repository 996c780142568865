package dev.leasehold.internal.transport;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Request.Traffic;
import dev.leasehold.spi.support.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A {@link Lane}'s use of one connection. It goes on sending what is queued for as long as it may keep its thread. */
final class Exchange implements Link.Conversation {
    private static final List<byte[][]> PING = List.<byte[][]>of(new byte[][] {Text.bytes("PING")});

    /** A round trip is slow once it has lasted this part of the timeout. */
    private static final int SLOW_TRIPS_PER_TIMEOUT = 10;

    enum Job {
        REQUESTS,
        /** A {@code PING} first. */
        PROBE
    }

    private enum State {
        CONNECTING,
        OPEN,
        ENDED
    }

    private final Lane lane;
    private final Loop loop;
    private Job job;
    private State state = State.CONNECTING;
    private @Nullable Pipeline pipeline;
    private long sentAt;
    private boolean ranOnCaller;
    private boolean distrusted;

    Exchange(Lane lane, Job job) {
        this.lane = lane;
        this.job = job;
        loop = lane.server.loop();
        sentAt = loop.now();
    }

    /** When the present round trip began, or else the wait for a connection. */
    long sentAt() {
        return sentAt;
    }

    /** How many results the present round trip is to bring. */
    int results() {
        return pipeline == null ? 0 : pipeline.results();
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    /** If this throws, the loop calls it again on a thread that must not block. */
    void runOnCaller() {
        if (ranOnCaller) {
            failAlone(new Failure(Failure.Kind.UNKNOWN, "the thread that sent it ran out of memory or stack", null));
        } else {
            ranOnCaller = true;
            lane.server.link().converse(this, true);
        }
    }

    @Override
    public List<byte[][]> open(boolean newConnection) {
        return loop.call(() -> {
            state = State.OPEN;
            return job == Job.PROBE ? PING : takeQueued();
        });
    }

    @Override
    public List<byte[][]> next(List<@Nullable Object> replies, boolean mayKeepThread) {
        // Two steps: the callers woken by the first can add their next requests before the second takes them.
        loop.run(() -> deliver(replies));
        if (!mayKeepThread || distrusted) {
            return List.of();
        }
        return loop.call(() -> lane.hasWorkFor(this) ? takeQueued() : List.of());
    }

    /** Not sooner, or the next request would find the pool empty, and open a connection that the server may refuse. */
    @Override
    public void onReleased() {
        loop.run(this::end);
    }

    @Override
    public void fail(Failure failure) {
        loop.run(() -> {
            if (state == State.CONNECTING) {
                endWith(failure, () -> lane.onConnectFailed(failure, sentAt));
            } else if (state == State.OPEN) {
                endWith(failure, () -> lane.onConnectionFailed(failure, sentAt));
            }
        });
    }

    @Override
    public void failAlone(Failure failure) {
        loop.run(() -> {
            if (state != State.ENDED) {
                endWith(failure, lane::onFailedAlone);
            }
        });
    }

    @Override
    public void onProgress() {
        // Nothing but this thread changes sentAt while its round trip lasts.
        if (!isLockTraffic() && loop.now() - sentAt > lane.server.timeoutNanos() / SLOW_TRIPS_PER_TIMEOUT) {
            loop.noteCongestion();
        }
    }

    @Override
    public boolean isLockTraffic() {
        return lane.traffic == Traffic.LOCKS;
    }

    @Override
    public boolean distrustsConnection() {
        return distrusted;
    }

    private List<byte[][]> takeQueued() {
        sentAt = loop.now();
        pipeline = lane.nextPipeline(sentAt);
        return pipeline == null ? List.of() : pipeline.commands();
    }

    private void deliver(List<@Nullable Object> replies) {
        if (job == Job.PROBE && replies.get(0) instanceof ErrorReply error && !error.is("NOPERM")) {
            distrusted = true;
            fail(error.toFailure(lane.server.address()));
            return;
        }
        job = Job.REQUESTS;
        Pipeline answered = pipeline;
        lane.onAnswered(sentAt, results(), replies);
        pipeline = null;
        if (answered != null) {
            if (answered.isFull() && isLockTraffic()) {
                loop.noteLockCongestion();
            } else if (answered.isFull()) {
                loop.noteCongestion();
            }
            lane.sendAgain(answered.deliver(replies));
            distrusted = answered.metReplica();
        }
    }

    private void endWith(Failure failure, Runnable tellLane) {
        loop.contain(tellLane);
        Pipeline unanswered = pipeline;
        pipeline = null;
        if (unanswered != null) {
            unanswered.failAll(failure);
        }
        end();
    }

    private void end() {
        state = State.ENDED;
        lane.onEnded(this);
    }
}
