package dev.leasehold.internal.topology;

import static dev.leasehold.internal.topology.Witness.LONG_AGO;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.topology.PrimaryQuery.Testimony;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * All the sentinels, or all of a Cluster's primaries, and what a majority of them say. It starts from the addresses
 * that the user listed and finds the rest, since a majority of only some would prove nothing. While too many fail
 * for a majority, a primary's {@link Replicas} can confirm it instead.
 */
final class Witnesses {
    private static final long HURRIED_PERIOD = MILLISECONDS.toNanos(50);
    private static final long OUTAGE_PERIOD = MILLISECONDS.toNanos(300);
    private static final long IDLE_PERIOD = SECONDS.toNanos(5);

    private final Loop loop;
    private final PrimaryQuery query;
    private final List<Address> seeds;
    private final Function<Address, Link> links;
    private final long patienceNanos;
    private final Consumer<Layout> onLayout;
    private final Map<Address, Witness<Testimony>> witnesses = new LinkedHashMap<>();
    private final Replicas replicas;
    private List<Waiter> waiters = new ArrayList<>();
    private Layout layout = Layout.NONE;
    private long confirmedAt = LONG_AGO;
    private long askedAt = LONG_AGO;
    private long askedForTroubleAt = LONG_AGO;
    private @Nullable Address confirmedByReplicas;
    private long confirmedByReplicasAt = LONG_AGO;
    private int electorate;
    private boolean hasMajority;
    private boolean replicasConfirm;
    private Query.Detail detail = Query.Detail.USUAL;
    private int idleTurn;
    private Loop.@Nullable Timer hurryTimer;
    private Loop.@Nullable Timer troubleTimer;
    private Loop.@Nullable Timer idleTimer;
    private boolean closed;

    /** {@code onLayout} hears of each new layout before {@link #confirmedAt} speaks of it. */
    Witnesses(Loop loop, PrimaryQuery query, Topology.Links links, long patienceNanos, Consumer<Layout> onLayout) {
        this.loop = loop;
        this.query = query;
        seeds = links.seeds();
        this.links = links.toWitness();
        replicas = new Replicas(loop, links.toPrimary(), this::onReplicaOutcome);
        this.patienceNanos = patienceNanos;
        this.onLayout = onLayout;
        seeds.forEach(this::add);
    }

    Layout layout() {
        return layout;
    }

    /** The last time at or after which a majority were asked and named the layout's primaries, or its replicas this one. */
    long confirmedAt(Address primary) {
        return primary.equals(confirmedByReplicas) ? Math.max(confirmedAt, confirmedByReplicasAt) : confirmedAt;
    }

    void askUnlessAskedWithin(long nanos) {
        if (loop.now() - askedAt > nanos) {
            askAll();
        }
    }

    /** A primary has failed a request. Every client meets that for as long as a failover takes, so they ask less often. */
    void onTrouble() {
        if (troubleTimer == null && !closed) {
            troubleTimer = loop.at(Math.max(askedForTroubleAt + OUTAGE_PERIOD, loop.now()), () -> {
                troubleTimer = null;
                askedForTroubleAt = loop.now();
                hurry();
            });
        }
    }

    /** Asks now, or very soon if they have just been asked. */
    private void hurry() {
        if (hurryTimer == null && !closed) {
            hurryTimer = loop.at(Math.max(askedAt + HURRIED_PERIOD, loop.now()), () -> {
                hurryTimer = null;
                askAll();
                serveWaiters(false);
            });
        }
    }

    /** Keeps asking until the condition holds, or for half a command timeout. */
    void await(BooleanSupplier condition, Callback<Boolean> callback) {
        if (waiters.isEmpty()) {
            askUnlessAskedWithin(HURRIED_PERIOD / 10);
        }
        waiters.add(new Waiter(condition, loop.now() + patienceNanos, callback));
        hurry();
        if (closed) {
            loop.next(() -> serveWaiters(true));
        }
    }

    void close() {
        closed = true;
        loop.cancel(hurryTimer);
        loop.cancel(troubleTimer);
        loop.cancel(idleTimer);
        witnesses.values().forEach(Witness::close);
        witnesses.clear();
        replicas.close();
        serveWaiters(true);
    }

    private Witness<Testimony> add(Address address) {
        Witness<Testimony> witness = new Witness<>(loop, address, links.apply(address), query, this::onOutcome);
        witnesses.put(address, witness);
        return witness;
    }

    private void askAll() {
        askedAt = loop.now();
        for (Witness<Testimony> witness : witnesses.values()) {
            boolean hasNoVote = witness.answer != null && voter(witness).isEmpty();
            boolean mayGetOne =
                    layout.primaries().size() == 1 || layout.primaries().contains(witness.address);
            if (!hasNoVote || !hasMajority || mayGetOne) {
                witness.ask(detail);
            }
        }
        if (idleTimer == null && !closed) {
            idleTimer = loop.in(IDLE_PERIOD, this::patrol);
        }
    }

    /** An idle client may still listen to a channel, so it asks one witness now and then. */
    private void patrol() {
        idleTimer = loop.in(IDLE_PERIOD, this::patrol);
        if (loop.now() - askedAt >= IDLE_PERIOD) {
            List.copyOf(witnesses.values())
                    .get(Math.floorMod(idleTurn++, witnesses.size()))
                    .ask(detail);
        }
    }

    private void onOutcome(Witness<Testimony> witness) {
        if (closed) {
            return;
        }
        count();
        discover();
        Testimony said = witness.answer;
        if (said != null && !said.layout().equals(layout) && witness.askedAt - askedAt >= IDLE_PERIOD) {
            hurry();
        } else if (said != null && witness.askedAt < askedAt && !waiters.isEmpty()) {
            witness.ask(detail);
        }
        serveWaiters(witnesses.values().stream().allMatch(each -> each.failure != null));
    }

    private void onReplicaOutcome() {
        if (!closed) {
            count();
            serveWaiters(false);
        }
    }

    /** Its identity, or empty if its word does not count now. */
    private static String voter(Witness<Testimony> witness) {
        return witness.answer == null ? "" : witness.answer.voter();
    }

    /** Adds the voters that no known address has answered for, and drops the strangers that nobody lists any more. */
    private void discover() {
        Map<Address, String> listed = new LinkedHashMap<>();
        Set<String> heard = new HashSet<>();
        for (Witness<Testimony> witness : witnesses.values()) {
            if (witness.answer != null) {
                witness.answer.voters().forEach((id, address) -> listed.put(address, id));
                witness.answer.standbys().forEach((id, address) -> listed.putIfAbsent(address, id));
            }
            if (seeds.contains(witness.address)) {
                heard.add(voter(witness));
            }
        }
        for (Witness<Testimony> witness : List.copyOf(witnesses.values())) {
            String id = listed.getOrDefault(witness.address, voter(witness));
            boolean needless = id.isEmpty() ? hasMajority || replicasConfirm : heard.contains(id);
            if (needless && !seeds.contains(witness.address)) {
                witnesses.remove(witness.address);
                witness.close();
            }
        }
        listed.forEach((address, id) -> {
            if (!heard.contains(id) && !witnesses.containsKey(address)) {
                add(address).ask(detail);
            }
        });
    }

    private void count() {
        List<Witness<Testimony>> latestFirst = new ArrayList<>(witnesses.values());
        latestFirst.sort(Comparator.comparingLong(witness -> -witness.askedAt));
        Set<String> voted = new HashSet<>();
        Map<Set<Address>, List<Witness<Testimony>>> camps = new LinkedHashMap<>();
        int largestKnown = 0;
        for (Witness<Testimony> witness : latestFirst) {
            Testimony said = witness.answer;
            if (said != null && !said.voter().isEmpty() && voted.add(said.voter())) {
                largestKnown = Math.max(largestKnown, said.electorate());
                camps.computeIfAbsent(said.layout().primaries(), primaries -> new ArrayList<>())
                        .add(witness);
            }
        }
        electorate = Math.max(largestKnown, voted.size());
        hasMajority = false;
        for (List<Witness<Testimony>> camp : camps.values()) {
            if (camp.size() > electorate / 2) {
                hasMajority = true;
                adopt(mostNamed(camp));
                confirmedAt = Math.max(confirmedAt, camp.get(electorate / 2).askedAt);
            }
        }
        chooseDetail();
        replicasConfirm = false;
        if (hasMajority) {
            replicas.close();
        } else {
            askReplicas(camps.values().stream().flatMap(List::stream).toList());
        }
    }

    /** A witness that fails may have been replaced, by one that only the others can name. */
    private void chooseDetail() {
        Query.Detail before = detail;
        if (witnesses.values().stream().allMatch(witness -> witness.failure == null)) {
            detail = Query.Detail.USUAL;
        } else {
            detail = hasMajority ? Query.Detail.FULL : Query.Detail.WITH_REPLICAS;
        }
        if (detail.compareTo(before) > 0) {
            hurry();
        }
    }

    private void askReplicas(List<Witness<Testimony>> voters) {
        Replicas.Candidate candidate = query.candidate(voters.stream()
                .map(witness -> Objects.requireNonNull(witness.answer))
                .toList());
        Long followedAt = candidate == null ? null : replicas.review(candidate, askedAt);
        if (candidate != null && followedAt != null) {
            adopt(candidate.layout());
            replicasConfirm = true;
            confirmedByReplicas = candidate.primary();
            confirmedByReplicasAt = followedAt;
        }
    }

    /** They agree on the primaries. While a slot moves they differ on that, and redirects make up for it. */
    private static Layout mostNamed(List<Witness<Testimony>> majority) {
        Map<Layout, Integer> votes = new LinkedHashMap<>();
        majority.forEach(
                witness -> votes.merge(Objects.requireNonNull(witness.answer).layout(), 1, Integer::sum));
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private void adopt(Layout named) {
        if (!named.primaries().equals(layout.primaries())) {
            confirmedAt = LONG_AGO;
        }
        if (!named.equals(layout)) {
            layout = named;
            onLayout.accept(named);
        }
    }

    private void serveWaiters(boolean hopeless) {
        List<Waiter> waiting = waiters;
        waiters = new ArrayList<>();
        long now = loop.now();
        Failure failure = null;
        for (Waiter waiter : waiting) {
            if (waiter.condition.getAsBoolean()) {
                waiter.callback.onAnswer(true);
            } else if (hopeless || now >= waiter.deadline) {
                failure = failure != null ? failure : explain(hopeless);
                waiter.callback.onFailure(failure);
            } else {
                waiters.add(waiter);
            }
        }
        if (!waiters.isEmpty()) {
            hurry();
        }
    }

    private Failure explain(boolean allFailed) {
        if (closed) {
            return new Failure(Failure.Kind.SUSPENDED, "the client is closed", null);
        }
        Failure worst = witnesses.values().stream()
                .map(witness -> witness.failure)
                .filter(Objects::nonNull)
                .max(Comparator.comparing(failure -> failure.kind() == Failure.Kind.REFUSED))
                .orElse(null);
        String what = "no majority of the " + (electorate > 0 ? electorate + " " : "") + query.witnesses()
                + " confirms the primary";
        if (worst == null) {
            return new Failure(Failure.Kind.NOT_RUN, what, null);
        }
        Address holdout = replicas.holdout();
        String replica = holdout == null ? "" : ", and the replica at " + holdout + " is not seen to follow it";
        String advice = allFailed ? "" : query.advice();
        boolean refused = allFailed && worst.kind() == Failure.Kind.REFUSED;
        return new Failure(
                refused ? Failure.Kind.REFUSED : Failure.Kind.NOT_RUN,
                what + replica + ": " + worst.message() + advice,
                worst.cause());
    }

    private record Waiter(BooleanSupplier condition, long deadline, Callback<Boolean> callback) {}
}
