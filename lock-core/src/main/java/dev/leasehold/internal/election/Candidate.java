package dev.leasehold.internal.election;

import dev.leasehold.Lease;
import dev.leasehold.LockOptions;
import dev.leasehold.spi.Cancellable;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.ManagedLease;
import dev.leasehold.spi.Outcome;
import dev.leasehold.spi.support.Interruptible;
import dev.leasehold.spi.support.Limits;
import dev.leasehold.spi.support.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes part in an election, inside the loop: waits for the mutex, leads while it holds it, and then waits again. A
 * term's two callbacks run in order, and both have returned before it waits again or releases of its own accord.
 */
public final class Candidate {
    private static final Logger LOG = LoggerFactory.getLogger(Candidate.class);

    /** After an error, which lets another candidate have the next term. */
    private static final long PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ClientSpi client;

    private final EventLoop loop;
    private final String name;
    private final Consumer<Lease> onElected;
    private final Consumer<Lease> onRevoked;
    private final List<Outcome<Boolean>> closers = new ArrayList<>(1);
    private Cancellable repairs = () -> {};
    private @Nullable Waiting waiting;
    private EventLoop.@Nullable Timer pause;
    private volatile @Nullable Term term;
    private boolean left;

    public Candidate(ClientSpi client, String name, Consumer<Lease> onElected, Consumer<Lease> onRevoked) {
        this.client = client;
        this.name = name;
        this.onElected = onElected;
        this.onRevoked = onRevoked;
        loop = client.loop();
    }

    public void join() {
        campaign();
        repairs = loop.onFault(this::repair);
    }

    /** From any thread: the lease of the present term. */
    public Optional<Lease> lease() {
        Term present = term;
        return present != null && !present.isOver() && present.lease.isValid()
                ? Optional.of(present.lease)
                : Optional.empty();
    }

    /** Leaves for good. The outcome comes when the lock is released, or at once if a callback itself is the caller. */
    public void leave(Outcome<Boolean> outcome) {
        left = true;
        loop.cancel(pause);
        Term present = term;
        if (present == null) {
            stopCampaign();
            repairs.cancel();
        }
        if (present == null || present.phase == Phase.OVERDUE || present.isCallback(Thread.currentThread())) {
            outcome.succeed(true);
        } else {
            closers.add(outcome);
        }
        if (present != null) {
            present.end();
        }
    }

    private void campaign() {
        if (left || client.isClosed() || waiting != null || term != null || pause != null) {
            return;
        }
        Waiting next = new Waiting();
        waiting = next;
        next.waiter = client.mutex(LockOptions.defaults()).start(name, Limits.FOREVER, true, next);
    }

    private void campaignAfterPause() {
        pause = loop.in(PAUSE_NANOS, () -> {
            pause = null;
            campaign();
        });
    }

    private void stopCampaign() {
        Waiting ended = waiting;
        waiting = null;
        if (ended != null) {
            ended.waiter.cancel();
        }
    }

    /** After a step has thrown. The lock's own repair has just run, and has vouched for each waiter that it still has. */
    private void repair() {
        Term present = term;
        if (present != null) {
            present.repair();
        } else if (waiting != null && waiting.vouchedFor) {
            waiting.vouchedFor = false;
        } else {
            stopCampaign();
            campaign();
        }
    }

    private void begin(ManagedLease lease) {
        Term next = new Term(lease);
        Runnable end = next::end;
        loop.work(next::announce, next::afterElected);
        // Nothing below can throw, so a term that has begun is always announced.
        lease.whenEnded(end);
        term = next;
        waiting = null;
    }

    private void onError(Supplier<? extends RuntimeException> error) {
        waiting = null;
        if (!client.isClosed()) {
            loop.log(() -> LOG.warn(
                    "The election {} will be tried again: {}",
                    Text.quote(name),
                    error.get().getMessage()));
            campaignAfterPause();
        }
    }

    /** One wait for the mutex. */
    private final class Waiting implements Outcome<Optional<ManagedLease>> {
        Cancellable waiter = () -> {};
        boolean vouchedFor;

        @Override
        public void succeed(Optional<ManagedLease> lease) {
            if (waiting == this) {
                begin(lease.orElseThrow());
            } else {
                lease.orElseThrow().end(Outcome.ignored());
            }
        }

        @Override
        public void fail(Supplier<? extends RuntimeException> error) {
            if (waiting == this) {
                onError(error);
            }
        }

        @Override
        public void expectDelay() {
            vouchedFor = true;
        }
    }

    private enum Phase {
        /** It leads, and {@code elected} has yet to return. */
        STARTING,
        /** It leads, and {@code elected} has returned. */
        LEADING,
        /** The term is over: {@code elected} is interrupted if it still runs, then {@code revoked} runs, then the release. */
        ENDING,
        /** The term ended a lease time ago, so the lock was released though a callback may still be running. */
        OVERDUE
    }

    private final class Term {
        final ManagedLease lease;
        volatile Phase phase = Phase.STARTING;

        private final Interruptible elected = new Interruptible();
        private final Interruptible revoked = new Interruptible();
        private EventLoop.@Nullable Timer releaseDeadline;

        // Set on callback threads. They need no memory, so they are right even if that thread then fails.
        private volatile boolean electedWasCalled;
        private volatile boolean electedReturned;
        private volatile boolean revokedWasCalled;

        private boolean failed;
        private boolean revoking;
        private boolean releasing;

        Term(ManagedLease lease) {
            this.lease = lease;
        }

        boolean isCallback(Thread thread) {
            return elected.runsOn(thread) || revoked.runsOn(thread);
        }

        /** On a callback thread. */
        void announce() {
            Optional<Throwable> error = elected.run(() -> {
                if (!isOver() && lease.isValid()) {
                    electedWasCalled = true;
                    onElected.accept(lease);
                    electedReturned = true;
                }
            });
            if (electedWasCalled && error.isPresent() && !isOver()) {
                LOG.error("The leader of {} steps down, because its callback failed", Text.quote(name), error.get());
            }
            loop.run(this::afterElected);
        }

        /** Safe to repeat. */
        void afterElected() {
            if (!electedWasCalled) {
                release();
            } else if (isOver()) {
                startRevoking();
            } else {
                failed = !electedReturned;
                phase = Phase.LEADING;
                if (failed) {
                    end();
                }
            }
        }

        boolean isOver() {
            return phase == Phase.ENDING || phase == Phase.OVERDUE;
        }

        void end() {
            if (isOver()) {
                return;
            }
            loop.cancel(releaseDeadline);
            // A callback that never returns must not keep the lock from everyone else.
            releaseDeadline = loop.deadlineIn(client.leaseTime().toNanos(), () -> closeLease(this::stopWaiting));
            if (phase == Phase.LEADING) {
                startRevoking();
            } else {
                loop.work(elected::interrupt);
            }
            // Last, so that a repair can end the term again if anything above throws.
            phase = Phase.ENDING;
        }

        void repair() {
            if (releasing) {
                release();
            } else if (left || failed || !lease.isValid()) {
                end();
            }
        }

        private void startRevoking() {
            if (!revoking) {
                loop.work(this::revoke, this::onRevokeFailed);
                revoking = true;
            }
        }

        private void onRevokeFailed() {
            if (revokedWasCalled) {
                release();
            } else {
                revoking = false;
                startRevoking();
            }
        }

        /** On a callback thread, which also carries the release. */
        private void revoke() {
            revoked.run(() -> {
                        revokedWasCalled = true;
                        onRevoked.accept(lease);
                    })
                    .ifPresent(error -> LOG.error("The revoked callback of {} failed", Text.quote(name), error));
            loop.drive(this::release);
        }

        private void release() {
            releasing = true;
            if (!isOver()) {
                phase = Phase.ENDING;
            }
            loop.cancel(releaseDeadline);
            closeLease(() -> {
                if (term != this) {
                    return;
                }
                term = null;
                tellClosers();
                if (left || client.isClosed()) {
                    repairs.cancel();
                } else if (failed) {
                    campaignAfterPause();
                } else {
                    loop.next(Candidate.this::campaign);
                }
            });
        }

        private void closeLease(Runnable then) {
            lease.end(Outcome.of(closed -> then.run(), lost -> then.run()));
        }

        private void stopWaiting() {
            phase = Phase.OVERDUE;
            tellClosers();
        }

        private void tellClosers() {
            closers.forEach(closer -> closer.succeed(true));
            closers.clear();
        }
    }
}
