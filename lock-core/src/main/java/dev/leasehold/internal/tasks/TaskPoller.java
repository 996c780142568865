package dev.leasehold.internal.tasks;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Cancellable;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Outcome;
import dev.leasehold.spi.Owner;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.support.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Claims due tasks for one consumer, inside the loop: when it has room, and a push or the last answer says so. */
public final class TaskPoller implements Callback<Reply> {
    /** Tasks in one claim, which bounds the time that its script takes. */
    public static final int MAX_CLAIM = 1000;

    /** How long closing waits for a handler before it interrupts it, unless the user says otherwise. */
    public static final Duration DEFAULT_CLOSE_TIMEOUT = Duration.ofSeconds(10);

    /** How long closing then waits for the handler to heed the interrupt. */
    private static final long INTERRUPT_GRACE_NANOS = 1_000_000_000;

    /** Shorter than the time between a fault and its last repair. */
    private static final long STUCK_NANOS = 1_500_000_000;

    private static final Logger LOG = LoggerFactory.getLogger(TaskPoller.class);

    // Pushes can be lost, or denied by an ACL. tasks.lua counts on this period.
    private static final long POLL_MICROS = 5_000_000;
    private static final long UNSUBSCRIBED_POLL_MICROS = 500_000;

    /**
     * How a consumer works.
     *
     * @param inBatches for tasks that were put: those of a claim are handled together, and the next claim waits for them
     * @param tick the period of {@link TaskStore#put}
     */
    public record Policy(
            int capacity,
            boolean inBatches,
            int maxAttempts,
            Duration firstRetry,
            Duration longestRetry,
            Duration tick) {
        Duration delayAfter(int attempt) {
            double nanos = Math.scalb((double) firstRetry.toNanos(), attempt - 1);
            return nanos < longestRetry.toNanos() ? Duration.ofNanos((long) nanos) : longestRetry;
        }
    }

    final TaskStore tasks;
    final Policy policy;
    private final ClientSpi client;
    private final EventLoop loop;
    private final Consumer<Delivery> handler;
    private final Set<Delivery> unhandled = new LinkedHashSet<>();
    private final List<Outcome<Boolean>> stoppers = new ArrayList<>(1);
    private @Nullable Pull pull;
    private Cancellable repairs = () -> {};
    private EventLoop.@Nullable Timer timer;
    private EventLoop.@Nullable Timer stopTimer;
    private long timerAt = Long.MAX_VALUE;
    private long dueAt;
    private int unsettled;
    private boolean warned;
    private boolean stopped;

    /** {@code handler} runs on a callback thread, and must {@linkplain Delivery#begin begin} each delivery. */
    public TaskPoller(TaskStore tasks, Policy policy, Consumer<Delivery> handler) {
        this.tasks = tasks;
        this.policy = policy;
        this.handler = handler;
        client = tasks.client;
        loop = client.loop();
    }

    /** From outside the loop. */
    public void start() {
        client.ensureOpen();
        loop.run(() -> {
            repairs = loop.onFault(this::repair);
            tasks.queues.add(tasks.dueKey, this);
            advance();
        });
    }

    /**
     * Claims no more. The outcome comes when every delivery has ended, or at once if a handler is the caller. Handlers
     * that outlast the timeout are interrupted, and soon after that no longer waited for.
     */
    public void stop(Duration timeout, Outcome<Boolean> outcome) {
        stopped = true;
        repairs.cancel();
        tasks.queues.remove(tasks.dueKey, this);
        loop.cancel(timer);
        Thread caller = Thread.currentThread();
        if (unhandled.stream().anyMatch(delivery -> delivery.isHandledOn(caller))) {
            outcome.succeed(true);
        } else {
            stoppers.add(outcome);
            if (tasks.client.isClosed()) {
                // Closing the client has interrupted the handlers, and its timers no longer fire.
                endStopping();
            } else if (stoppers.size() == 1) {
                stopTimer = loop.deadlineIn(timeout.toNanos(), this::interruptHandlers);
            }
            advance();
        }
    }

    boolean isStopped() {
        return stopped || client.isClosed();
    }

    void expectIn(long micros) {
        dueAt = Math.min(dueAt, loop.now() + Math.min(micros, POLL_MICROS) * 1000);
        advance();
    }

    void onHandled(Delivery delivery, boolean settling) {
        unhandled.remove(delivery);
        unsettled += settling ? 1 : 0;
        advance();
    }

    void onSettled() {
        unsettled--;
        advance();
    }

    @Override
    public void onAnswer(Reply reply) {
        try {
            deliver(reply, Objects.requireNonNull(pull).owner);
        } finally {
            // Repeating this claim would deliver its tasks twice. Any that were dropped come back with their lease's
            // end.
            endPull();
        }
        warned = false;
        long poll = tasks.queues.isListening() ? POLL_MICROS : UNSUBSCRIBED_POLL_MICROS;
        expectIn(reply.number(0) < 0 ? poll : Math.min(poll, reply.number(0)));
    }

    private void deliver(Reply reply, Owner owner) {
        List<Delivery.Item> items = new ArrayList<>();
        for (int i = 2; i < reply.list().size(); i += 3) {
            items.add(new Delivery.Item(reply.bytes(i), (int) reply.number(i + 1), reply.bytes(i + 2)));
        }
        int together = policy.inBatches() ? items.size() : 1;
        for (int i = 0; i < items.size(); i += together) {
            Delivery delivery = new Delivery(this, owner, items.subList(i, i + together), reply);
            unhandled.add(delivery);
            loop.work(() -> handler.accept(delivery), delivery::giveUp);
        }
    }

    @Override
    public void onFailure(Failure failure) {
        if (isStopped()) {
            endPull();
            advance();
        } else if (failure.kind() == Failure.Kind.REFUSED && !warned) {
            warned = true;
            loop.log(() ->
                    LOG.warn("Cannot claim tasks of the {}, and keeps trying: {}", tasks.label(), failure.message()));
        }
    }

    private void advance() {
        if (pull != null) {
            return;
        }
        int room = policy.inBatches() && !unhandled.isEmpty() ? 0 : policy.capacity() - unhandled.size();
        if (isStopped()) {
            if (unhandled.isEmpty() && (unsettled == 0 || client.isClosed())) {
                endStopping();
            }
        } else if (room > 0 && loop.now() >= dueAt) {
            dueAt = Long.MAX_VALUE;
            tasks.listen();

            pull = new Pull(Math.min(room, MAX_CLAIM));
            pull.ask();

        } else if (room > 0 && dueAt < timerAt) {
            loop.cancel(timer);
            timerAt = dueAt;
            timer = loop.at(dueAt, () -> {
                timerAt = Long.MAX_VALUE;
                advance();
            });
        }
    }

    /** After a step has thrown. A claim that was not needed does no harm. */
    private void repair() {
        if (pull == null) {
            timerAt = Long.MAX_VALUE;
            expectIn(0);
        } else if (loop.now() - pull.askedAt > STUCK_NANOS) {
            pull.ask();
        }
    }

    private void interruptHandlers() {
        int running = unhandled.size();
        if (running > 0) {
            loop.log(() ->
                    LOG.warn("Closing interrupts {} handlers of the {}, which still run", running, tasks.label()));
        }
        unhandled.forEach(Delivery::cutShort);
        if (tasks.client.isClosed()) {
            endStopping();
        } else {
            stopTimer = loop.deadlineIn(INTERRUPT_GRACE_NANOS, this::endStopping);
        }
    }

    private void endStopping() {
        loop.cancel(stopTimer);
        stoppers.forEach(stopper -> stopper.succeed(true));
        stoppers.clear();
    }

    private void endPull() {
        Pull ended = Objects.requireNonNull(pull);
        pull = null;
        ended.retry.cancel();
        loop.cancel(ended.atClose);
        ended.ticket.close();
        ended.closeDelay.cancel();
    }

    /** One claim, which is repeated under the same number until it is answered. */
    private final class Pull {
        final Owner owner = client.newOwner();
        final TaskQueues.Ticket ticket = tasks.openTicket();
        final Cancellable closeDelay = client.delayClose();
        final int count;
        Cancellable retry = () -> {};
        long askedAt = loop.now();

        /** A retry's timer does not outlive the client, and a stop waits for the end of this claim. */
        final EventLoop.Timer atClose = loop.deadlineIn(Limits.FOREVER.toNanos(), () -> {
            endPull();
            advance();
        });

        Pull(int count) {
            this.count = count;
        }

        void ask() {
            retry.cancel();
            // Well within the lease, so that a lost reply does not cost its tasks an attempt.
            long patience = Math.min(
                    client.commandTimeout().toNanos(), client.leaseTime().toNanos() / 3);
            retry = client.retryUntilAnswered(patience, this::send, TaskPoller.this);
        }

        private void send(Callback<Reply> callback) {
            askedAt = loop.now();
            tasks.claim(ticket, owner, count, policy, callback);
        }
    }
}
