package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;
import static dev.leasehold.testkit.sim.internal.Events.SECONDS;

import dev.leasehold.testkit.sim.Fault;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A primary and its replicas, and which of them each witness (a sentinel or a Cluster node) takes for the primary. */
final class Shard {
    /** The longest that news of a failover takes to reach a witness that is not cut off. */
    static final long GOSSIP = 300 * MILLIS;

    private final World world;
    private final SplittableRandom random;
    private final List<SimServer> members = new ArrayList<>();
    private final Map<SimServer, Reign> known = new HashMap<>();

    /** Former primaries that have not been told, and go on taking writes. */
    private final Set<SimServer> deposed = new HashSet<>();

    private final Reign first;
    private Reign latest;
    private @Nullable SimServer successor;
    private long settledAt;

    private record Reign(SimServer primary, int epoch) {}

    Shard(World world, SimServer primary) {
        this.world = world;
        random = world.newRandom();
        first = new Reign(primary, 0);
        latest = first;
        add(primary);
    }

    void add(SimServer member) {
        members.add(member);
        member.onStart = () -> onStart(member);
        attach(member);
    }

    List<SimServer> members() {
        return members;
    }

    /** The server that was promoted last, whether or not the witnesses know. */
    SimServer primary() {
        return latest.primary;
    }

    SimServer primaryKnownTo(SimServer witness) {
        return known.getOrDefault(witness, first).primary;
    }

    /** Whether no failover is under way, and every witness knows of the last. */
    boolean isSettled() {
        return successor == null && world.now() > settledAt;
    }

    /** A replica stops following now, and is promoted after the fault's amount. */
    void failOver(Fault fault, List<SimServer> witnesses, Runnable beforePromotion) {
        SimServer chosen = firstReplica();
        if (successor != null || chosen == null) {
            return;
        }
        successor = chosen;
        members.stream().filter(member -> member.redis().isReplica()).forEach(SimServer::lag);
        long promotedAt = world.now() + fault.amount() * MILLIS;
        world.trace().span(primary().name(), Trace.Style.NETWORK, promotedAt, "writes not copied");
        world.events().at(promotedAt, () -> {
            successor = null;
            if (chosen.isUp() && chosen.redis().isReplica()) {
                beforePromotion.run();
                promote(chosen, fault, witnesses);
            }
            members.forEach(this::attach);
        });
    }

    /** The old primary is never told, so it keeps its replication id and lacks all that its successor was given. */
    void failOverAndBack(Fault fault, List<SimServer> witnesses) {
        SimServer former = primary();
        SimServer chosen = firstReplica();
        if (!isSettled() || chosen == null) {
            return;
        }
        Reign interim = beginReign(chosen);
        witnesses.forEach(witness -> tell(witness, interim, world.now() + random.nextLong(GOSSIP)));
        settledAt = world.now() + GOSSIP + fault.amount() * MILLIS;
        world.disturbedUntil(settledAt);
        world.redisIsBackAt(world.now() + GOSSIP);
        world.events().at(settledAt, () -> {
            deposed.remove(former);
            if (latest.equals(interim) && successor == null && former.isUp()) {
                promote(former, fault, witnesses);
            }
            former.dropConnections();
            members.forEach(this::attach);
        });
    }

    private @Nullable SimServer firstReplica() {
        return members.stream()
                .filter(member -> member.isUp() && member.redis().isReplica())
                .findFirst()
                .orElse(null);
    }

    private Reign beginReign(SimServer chosen) {
        deposed.add(primary());
        latest = new Reign(chosen, latest.epoch + 1);
        chosen.promote();
        tell(chosen, latest, world.now());
        return latest;
    }

    private void promote(SimServer chosen, Fault fault, List<SimServer> witnesses) {
        SimServer former = primary();
        Reign reign = beginReign(chosen);
        boolean split = fault.kind() == Fault.Kind.SPLIT_FAILOVER;
        long lease = world.schedule().leaseTime().toNanos();
        long healedAt = world.now() + GOSSIP + (split ? lease + random.nextLong(lease) : 0);
        SimServer unaware = witnesses.contains(former) ? former : witnesses.get(random.nextInt(witnesses.size()));
        for (SimServer witness : witnesses) {
            boolean late = split && witness == unaware;
            long learnsAt = late ? healedAt : world.now() + random.nextLong(GOSSIP);
            tell(witness, reign, learnsAt);
            if (split && !late) {
                // As late as can be, so that the client's last confirmation is as good as can be.
                world.events().at(learnsAt, () -> cutOff(fault, witness, healedAt));
            }
        }
        if (split && random.nextBoolean()) {
            cutOff(fault, chosen, healedAt);
        } else if (!split && random.nextBoolean()) {
            former.restart(GOSSIP);
        }
        world.events().at(healedAt, () -> {
            deposed.remove(former);
            attach(former);
            former.dropConnections();
        });
        settledAt = Math.max(settledAt, healedAt);
        world.disturbedUntil(healedAt);
        world.redisIsBackAt(world.now() + GOSSIP);
    }

    private void tell(SimServer witness, Reign reign, long time) {
        world.events().at(time, () -> known.merge(witness, reign, (old, news) -> old.epoch > news.epoch ? old : news));
    }

    private void cutOff(Fault fault, SimServer server, long until) {
        for (SimClient client : Faults.pick(world.clients(), fault.client())) {
            client.routeTo(server).impair(Fault.Kind.PARTITION, until);
        }
    }

    /** Replicas find a restarted primary within a second. The first to attach may give it a new replication id. */
    private void onStart(SimServer member) {
        attach(member);
        long delay = random.nextLong(SECONDS);
        boolean newId = random.nextBoolean();
        world.events().in(delay, () -> {
            if (member == primary() && member.isUp() && successor == null) {
                if (newId && member.connectedReplicas() == 0) {
                    member.changeReplicationId();
                }
                members.forEach(this::attach);
            }
        });
    }

    private void attach(SimServer member) {
        if (member != primary() && member != successor && !deposed.contains(member) && member.isUp()) {
            member.follow(primary());
            if (successor != null) {
                member.lag();
            }
            if (!primary().isUp()) {
                member.stopFollowing();
            }
        }
    }
}
