package dev.leasehold.redlock.internal;

import dev.leasehold.internal.client.Backend;
import dev.leasehold.internal.continuity.GatedRedis;
import dev.leasehold.internal.lease.Engine;
import dev.leasehold.internal.lease.Release;
import dev.leasehold.internal.lease.StatefulStore;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.Answer;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Claim;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.LockStore;
import dev.leasehold.spi.Owner;
import dev.leasehold.spi.Redis;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The mutex on a majority of independent servers. Waiting, renewal, loss and local hand-off are the {@link Engine}'s.
 *
 * <p>Each claim has a {@link QuorumClaim}, with a {@link NodeClaim} at each {@link QuorumNode}. An {@link Attempt} wins the lock
 * and its tokens by {@link QuorumRequest}. The {@link NodeMonitor} finds nodes that have restarted, and {@link Admission} lets
 * them vote again. The safety argument is in {@code docs/redlock.md}.
 */
public final class QuorumStore implements StatefulStore, Backend {
    private final Engine engine;
    private final Quorum quorum;
    private final NodeMonitor monitor;
    private final Keys keys;
    private final byte[] queuePrefix;
    private final Map<Owner, QuorumClaim> claims = new HashMap<>();

    /** The engine must not take a push as proof. */
    public QuorumStore(Engine engine, List<Link> links) {
        this.engine = engine;
        quorum = new Quorum(engine, links, this::checkNodes);
        monitor = new NodeMonitor(quorum);
        keys = quorum.nodes.get(0).redis.keys();
        queuePrefix = keys.beside(0, "q:");
    }

    @Override
    public LockStore mutex() {
        return this;
    }

    @Override
    public Optional<GatedRedis> redis() {
        return Optional.empty();
    }

    @Override
    public List<Redis> deployments() {
        return quorum.nodes.stream().<Redis>map(node -> node.redis).toList();
    }

    @Override
    public void connect(Callback<Boolean> callback) {
        quorum.nodes.forEach(node -> engine.handOffs().listen(node.redis, 0));
        monitor.connect(callback);
    }

    @Override
    public void whenProven(Runnable step) {
        if (quorum.nodes.stream().noneMatch(node -> node.redis.isUnproven())) {
            step.run();
            return;
        }
        // Nodes that are down have nothing to wait for, and no vote either.
        List<QuorumNode> answering = quorum.nodes.stream()
                .filter(node -> !node.redis.run().isEmpty())
                .toList();
        int[] missing = {Math.min(quorum.majority(), answering.size())};
        for (QuorumNode node : answering) {
            node.redis.whenProven(() -> {
                if (--missing[0] == 0) {
                    monitor.connect(Callback.of(admitted -> step.run(), failure -> step.run()));
                }
            });
        }
    }

    @Override
    public int slotOf(Claim claim) {
        return 0;
    }

    @Override
    public void close() {
        monitor.close();
        quorum.nodes.forEach(node -> node.redis.close());
    }

    @Override
    public Claim successor(Claim claim) {
        QuorumClaim quorumClaim = quorumClaim(claim);
        if (!quorumClaim.needsNewOwner()) {
            return claim;
        }
        Claim next = new Claim(this, claim.name(), engine.owners().next(), claim.leaseMillis());
        quorumClaim(next).takePlaceOf(quorumClaim);
        Release.inBackground(engine, claim, false);
        return next;
    }

    @Override
    public void acquire(Claim claim, boolean queue, Callback<Answer> callback) {
        quorumClaim(claim).acquire(queue, callback);
    }

    @Override
    public void renew(Claim claim, Callback<Renewal> callback) {
        quorumClaim(claim).renew(claim, callback);
    }

    @Override
    public void release(Claim claim, Callback<Boolean> callback) {
        QuorumClaim quorumClaim = claims.remove(claim.owner());
        if (quorumClaim != null) {
            end((node, ended) -> quorumClaim.endAt(node, NodeClaim::release, ended), callback);
        } else {
            // A repeat, or another client's claim.
            EncodedClaim encoded = new EncodedClaim(claim, keys, queuePrefix);
            end((node, ended) -> node.release(encoded, ended), callback);
        }
    }

    @Override
    public void park(Claim claim, long millis, Callback<Boolean> callback) {
        QuorumClaim quorumClaim = claims.remove(claim.owner());
        end(
                (node, ended) -> {
                    Consumer<Callback<Boolean>> park = parked -> node.store.park(claim, millis, parked);
                    if (quorumClaim != null) {
                        quorumClaim.endAt(node, (nodeClaim, parked) -> nodeClaim.endWith(park, parked), ended);
                    } else {
                        park.accept(ended);
                    }
                },
                callback);
    }

    private void end(BiConsumer<QuorumNode, Callback<Boolean>> ask, Callback<Boolean> callback) {
        // It waits for the nodes that had the key, not just any majority, so that the next caller finds one free.
        new QuorumRequest<Boolean>(quorum, callback::onFailure)
                .withShortGrace()
                .send(
                        ask,
                        request -> request.hasMajority(held -> held) || request.isBlockedBy(held -> !held),
                        request -> callback.onAnswer(!request.isBlockedBy(held -> !held)));
    }

    @Override
    public void inspect(String name, Callback<Optional<Holding>> callback) {
        new QuorumRequest<Optional<Holding>>(quorum, callback::onFailure)
                .send(
                        (node, holding) -> node.store.inspect(name, holding),
                        request -> leading(request).size() >= quorum.majority()
                                || request.count(Optional::isEmpty) - absent() >= quorum.blockingCount(),
                        request -> callback.onAnswer(holding(request)));
    }

    /** An owner holds the lock unless its keys fall short of a majority even with the nodes that cannot say. */
    private Optional<Holding> holding(QuorumRequest<Optional<Holding>> request) {
        List<Holding> keysHeld = leading(request);
        long unsure = Math.max(absent(), quorum.size() - request.answers().size());
        if (keysHeld.isEmpty() || keysHeld.size() + unsure < quorum.majority()) {
            return Optional.empty();
        }
        // It lasts as long as a majority has it. A node that has yet to hear of an extension must not shorten that.
        long millisLeft = keysHeld.stream()
                .mapToLong(Holding::millisLeft)
                .sorted()
                .toArray()[keysHeld.size() - (int) Math.max(1, quorum.majority() - unsure)];
        return Optional.of(new Holding(
                keysHeld.get(0).owner(),
                millisLeft,
                keysHeld.stream().mapToInt(Holding::waiters).max().orElseThrow()));
    }

    /** A node that may not vote may have forgotten a key. */
    private long absent() {
        return quorum.nodes.stream().filter(node -> node.absence() != null).count();
    }

    /** The keys of the owner that has the most. */
    private static List<Holding> leading(QuorumRequest<Optional<Holding>> request) {
        return request.answers().stream()
                .flatMap(Optional::stream)
                .collect(Collectors.groupingBy(Holding::owner, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElse(List.of());
    }

    private QuorumClaim quorumClaim(Claim claim) {
        return claims.computeIfAbsent(
                claim.owner(), owner -> new QuorumClaim(quorum, claim, new EncodedClaim(claim, keys, queuePrefix)));
    }

    private void checkNodes() {
        monitor.start();
    }
}
