package dev.leasehold.internal.tasks;

import dev.leasehold.LossReason;
import dev.leasehold.internal.tasks.TaskStore.Verb;
import dev.leasehold.internal.tasks.TaskStore.Verdict;
import dev.leasehold.spi.Answer;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Claim;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.Grant;
import dev.leasehold.spi.GrantStore;
import dev.leasehold.spi.Owner;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.support.Interruptible;
import dev.leasehold.spi.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one call of a handler gets: a claimed task, or a batch of them under one lease. It is the store of its own claim,
 * so that a {@link Grant} renews it, reports its loss, and carries its verdicts to
 * Redis. Its methods are for use from outside the loop, unless they implement those types.
 */
public final class Delivery implements GrantStore, Grant.Holder {
    private static final int MAX_REASON_CHARS = 500;
    private static final long SERVER_LOST_CLAIM = 2;

    private final TaskPoller poller;
    private final TaskStore tasks;
    private final EventLoop loop;
    private final Claim claim;
    private final List<Item> items;
    private final long token;
    private final Interruptible handling = new Interruptible();
    private Map<Verdict, List<Item>> verdicts = Map.of();
    private @Nullable Grant grant;
    private boolean begun;
    private volatile boolean cutShort;

    /** One task of a delivery. */
    public static final class Item {
        final byte[] idInRedis;
        private final int attempt;
        final byte[] packed;

        Item(byte[] id, int attempt, byte[] packed) {
            idInRedis = id;
            this.attempt = attempt;
            this.packed = packed;
        }

        public String id() {
            return Text.string(idInRedis);
        }

        public int attempt() {
            return attempt;
        }

        public byte[] payload() {
            return Payloads.unpack(packed);
        }

        public void ensureReadable() {
            Payloads.start(packed);
        }

        /** For a task that was put: higher than that of any earlier put of its id. */
        public long version() {
            return Payloads.version(packed);
        }
    }

    /** Inside the loop. {@code reply} is the claim's. */
    Delivery(TaskPoller poller, Owner owner, List<Item> items, Reply reply) {
        this.poller = poller;
        this.items = items;
        token = reply.number(1);
        tasks = poller.tasks;
        loop = tasks.client.loop();
        claim = new Claim(
                this, items.get(0).id(), owner, tasks.client.leaseTime().toMillis());
        if (tasks.client.isClosed()) {
            tasks.client.releaseInBackground(claim, false);
        } else {
            grant = tasks.client.keepAlive(
                    claim, new Answer.Granted(token, 1, reply.asOf(), reply.validMillis()), false, this);
        }
    }

    public List<Item> items() {
        return items;
    }

    public long token() {
        return token;
    }

    public boolean isValid() {
        return loop.call(this::stands);
    }

    /**
     * Returns whether the handler may start. If so, the attempt counts even if its lease is lost, and {@link #end} must
     * follow. If not, the tasks have been given back.
     */
    public boolean begin() {
        return loop.call(() -> {
            begun = stands() && !poller.isStopped();
            if (!begun) {
                finish(Map.of());
            }
            return begun;
        });
    }

    /** Runs the handler so that a loss interrupts it, and returns what it threw. */
    public Optional<Throwable> run(Interruptible.Body handler) {
        return handling.run(handler);
    }

    /** Acknowledges the tasks that were handled and fails the others. Returns false if the lease was lost before. */
    public boolean end(Predicate<Item> handled, String whyNot) {
        String reason = whyNot.substring(0, Math.min(whyNot.length(), MAX_REASON_CHARS));
        Verdict done = new Verdict(Verb.DONE, poller.policy.tick(), "");
        Map<Verdict, List<Item>> reached = new LinkedHashMap<>(2);
        for (Item item : items) {
            Verdict verdict = handled.test(item)
                    ? done
                    : cutShort
                            ? new Verdict(Verb.RETURN, Duration.ZERO, "")
                            : new Verdict(
                                    isLastAttempt(item) ? Verb.BURY : Verb.RETRY,
                                    poller.policy.delayAfter(item.attempt),
                                    reason);
            reached.computeIfAbsent(verdict, absent -> new ArrayList<>()).add(item);
        }
        return loop.call(() -> finish(reached));
    }

    /** Whether its consumer's closing interrupted the handler, so that a failure does not count as an attempt. */
    public boolean wasCutShort() {
        return cutShort;
    }

    /** Inside the loop. */
    void cutShort() {
        cutShort = true;
        loop.work(handling::interrupt);
    }

    /** Inside the loop, when the handler's thread could not end this. If that had begun, the attempt counts. */
    void giveUp() {
        finish(Map.of());
    }

    public boolean isLastAttempt(Item item) {
        return item.attempt >= poller.policy.maxAttempts();
    }

    boolean isHandledOn(Thread thread) {
        return handling.runsOn(thread);
    }

    @Override
    public void onLost(LossReason why) {
        if (begun) {
            loop.work(handling::interrupt);
        }
    }

    @Override
    public void renew(Claim renewed, Callback<Renewal> callback) {
        Duration time = Duration.ofMillis(renewed.leaseMillis());
        Consumer<Reply> onRenewed = reply -> {
            if (reply.number() == SERVER_LOST_CLAIM && verdicts.isEmpty()) {
                tasks.settle(new Verdict(Verb.RECLAIM, time, ""), claim.owner(), items, callback.from(Renewal::of));
            } else {
                callback.onAnswer(Renewal.of(reply));
            }
        };
        tasks.settle(
                new Verdict(Verb.RENEW, time, ""), claim.owner(), items, Callback.of(onRenewed, callback::onFailure));
    }

    @Override
    public int slotOf(Claim same) {
        return tasks.slot;
    }

    @Override
    public void release(Claim same, Callback<Boolean> callback) {
        if (verdicts.isEmpty()) {
            // The handler never began, or the lease was lost. Its release can come before onLost does.
            Verb verb = begun && !tasks.client.isClosed() ? Verb.RETRY : Verb.RETURN;
            verdicts = Map.of(new Verdict(verb, Duration.ZERO, ""), items);
        }
        Callback<Reply> each = Callback.afterAll(verdicts.size(), callback.from(reply -> true));
        verdicts.forEach((verdict, itsItems) -> tasks.settle(verdict, claim.owner(), itsItems, each));
    }

    private boolean stands() {
        return grant != null && grant.check();
    }

    private boolean finish(Map<Verdict, List<Item>> reached) {
        boolean stood = stands();
        if (stood) {
            verdicts = reached;
            Objects.requireNonNull(grant).release(held -> poller.onSettled());
        }
        poller.onHandled(this, stood);
        return stood;
    }
}
