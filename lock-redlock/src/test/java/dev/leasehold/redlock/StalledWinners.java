package dev.leasehold.redlock;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;

import dev.leasehold.Lease;
import dev.leasehold.testkit.sim.internal.SimProcess;
import dev.leasehold.testkit.sim.internal.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A workload that breaks the timing assumption: a client stalls in the middle of an acquire, and meanwhile the key
 * vanishes early. Leases may then overlap, but their tokens must still tell the fence which holder to trust.
 */
final class StalledWinners {
    static final String ORDER = "tokens grow although keys vanish";
    static final String FENCE = "a holder that has kept its keys has the highest token";

    private static final String NAME = "order";

    private final World world;
    private final List<Grant> grants = new ArrayList<>();
    private long keysVanishedAt = -1;

    private static final class Grant {
        long token;
        long askedAt;
        long grantedAt;
        long heldUntil;
    }

    private StalledWinners(World world) {
        this.world = world;
    }

    static void start(World world) {
        StalledWinners workload = new StalledWinners(world);
        world.eachClient(process -> {
            process.beginWork();
            workload.rest(process, process.newRandom());
        });
    }

    private void rest(SimProcess process, SplittableRandom random) {
        if (world.isCalm()) {
            process.finishWork();
        } else {
            process.in(random.nextLong(1500 * MILLIS), () -> contend(process, random));
        }
    }

    private void contend(SimProcess process, SplittableRandom random) {
        // Stalls put off the calm, so they have to stop by themselves.
        if (random.nextInt(3) == 0 && world.now() < 25_000 * MILLIS) {
            world.events().in(random.nextLong(MILLIS / 2), () -> {
                process.client().pause(random.nextLong(700 * MILLIS));
                world.events().in(10 * MILLIS, this::deleteKeys);
            });
        }
        Grant grant = new Grant();
        grant.askedAt = world.now();
        process.when(process.locks().acquireAsync(NAME, Duration.ZERO), (lease, error) -> {
            if (lease == null) {
                rest(process, random);
                return;
            }
            long holdNanos = random.nextLong(500 * MILLIS);
            record(grant, lease, holdNanos);
            process.in(holdNanos, () -> process.when(lease.closeAsync(), (closed, lost) -> rest(process, random)));
        });
    }

    private void deleteKeys() {
        keysVanishedAt = world.now();
        world.servers().forEach(server -> server.redis().run("DEL", "lock:" + NAME));
    }

    private void record(Grant grant, Lease lease, long holdNanos) {
        world.count("grants");
        grant.token = lease.token();
        grant.grantedAt = world.now();
        grant.heldUntil = world.now() + Math.min(holdNanos, lease.remaining().toNanos() / 100 * 99);
        for (Grant other : grants) {
            if (other.token == grant.token || (other.token > grant.token && other.grantedAt < grant.askedAt)) {
                world.violate(ORDER, "token " + grant.token + " comes after " + other.token);
            }
            if (other.token < grant.token && other.heldUntil > world.now() && other.askedAt > keysVanishedAt) {
                world.violate(FENCE, "token " + grant.token + " is handed out while " + other.token + " holds");
            }
        }
        grants.add(grant);
    }
}
