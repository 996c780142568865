package dev.leasehold.coordination;

import dev.leasehold.Lease;
import dev.leasehold.LockOptions;
import dev.leasehold.LockTimeoutException;
import dev.leasehold.internal.multilock.MultiAcquire;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.ManagedLease;
import dev.leasehold.testkit.sim.internal.Events;
import dev.leasehold.testkit.sim.internal.Ledger;
import dev.leasehold.testkit.sim.internal.LockWorkload;
import dev.leasehold.testkit.sim.internal.SimProcess;
import dev.leasehold.testkit.sim.internal.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Simulated users of the primitives that hand out leases. The ledger checks overlap, tokens and loss signals. */
final class LockWorkloads {
    static final String NO_DEADLOCK = "no patient caller times out";
    static final String ONE_LEADER = "one leader at a time, with growing tokens";
    static final String MINIMUM_HOLD = "no job starts within the minimum hold of one that finished";

    private static final Duration PATIENT = Duration.ofMinutes(2);
    private static final Duration HOLD = Duration.ofSeconds(5);

    private LockWorkloads() {}

    static void readWrite(World world) {
        everyone(world, 2, actor -> {
            LeaseReadWriteLock lock = LeaseReadWriteLock.of(actor.process.locks(), "prices");
            boolean writes = actor.random.nextInt(3) == 0;
            hold(actor, writes ? lock.writeLock() : lock.readLock(), writes ? 1 : Integer.MAX_VALUE);
        });
    }

    static void semaphore(World world) {
        everyone(world, 2, actor -> {
            LeaseSemaphore semaphore = LeaseSemaphore.of(actor.process.locks(), "exports", 2);
            boolean both = actor.random.nextInt(5) == 0;
            hold(actor, both ? semaphore.permits(2) : semaphore, both ? 1 : 2);
        });
    }

    static void multiLock(World world) {
        everyone(
                world,
                1,
                actor -> actor.process.when(
                        MultiLock.of(actor.process.locks(), someNames(actor)).acquireAsync(PATIENT),
                        (lease, error) -> holdAll(
                                actor,
                                lease == null
                                        ? null
                                        : lease.names().stream()
                                                .map(lease::lease)
                                                .toList(),
                                error)));
    }

    /** The mistake that a multi-lock exists to prevent. */
    static void multiLockInCallersOrder(World world) {
        everyone(world, 1, actor -> {
            ClientSpi client = actor.process.locks().spi();
            actor.<Optional<List<ManagedLease>>>call(
                    outcome -> new MultiAcquire(
                                    client.loop(),
                                    client.mutex(LockOptions.defaults()),
                                    someNames(actor),
                                    PATIENT,
                                    false)
                            .start(outcome),
                    leases -> holdAll(
                            actor,
                            leases == null
                                    ? null
                                    : leases.map(List::<Lease>copyOf).orElse(null),
                            leases == null ? null : new LockTimeoutException("")));
        });
    }

    static void election(World world) {
        Map<SimProcess, LeaderElection> candidates = new LinkedHashMap<>();
        long[] lastToken = {0};
        world.eachClient(process -> {
            SplittableRandom random = process.newRandom();
            boolean[] leading = {false};
            candidates.put(process, LeaderElection.join(process.locks(), "leader", new LeaderElection.Listener() {
                @Override
                public void elected(Lease term) {
                    world.count("grants");
                    boolean unique = leaders(candidates) == 1 && term.token() > lastToken[0];
                    boolean promised = world.guarantees().promiseExclusion()
                            && world.guarantees().promiseGrowingTokens();
                    if (leading[0] || (promised && !unique)) {
                        world.violate(ONE_LEADER, process.client().name() + " is elected with token " + term.token());
                    }
                    leading[0] = true;
                    lastToken[0] = term.token();
                    if (!world.isCalm()) {
                        process.in(
                                random.nextLong(3 * Events.SECONDS),
                                () -> process.when(term.closeAsync(), (closed, lost) -> {}));
                    }
                }

                @Override
                public void revoked(Lease term) {
                    if (!leading[0] || term.isValid()) {
                        world.violate(ONE_LEADER, process.client().name() + " is revoked out of turn");
                    }
                    leading[0] = false;
                }
            }));
        });
        world.atEnd(() -> {
            world.runFor(45 * Events.SECONDS);
            if (leaders(candidates) != 1) {
                world.violate(World.PROGRESS, "nobody leads after the faults");
            }
        });
    }

    static void runOnce(World world) {
        long[] heldUntil = {0};
        world.eachClient(process -> Actor.start(process, 1, actor -> {
            long askedAt = world.now();
            process.when(RunOnce.of(process.locks(), "job", HOLD).tryStartAsync(), (lease, error) -> {
                if (lease == null || lease.isEmpty()) {
                    actor.rest();
                    return;
                }
                if (lease.get().isValid() && world.now() < heldUntil[0]) {
                    world.violate(MINIMUM_HOLD, process.client().name() + " runs the job again");
                }
                Ledger.Entry entry = world.ledger().watch(process, lease.get());
                // A job that ends at once leaves its key as it was granted.
                process.in(actor.random.nextInt(3) == 0 ? 0 : actor.workNanos(), () -> {
                    long validUntil = world.now() + lease.get().remaining().toNanos();
                    entry.close(() -> {
                        if (world.now() < validUntil) {
                            heldUntil[0] = askedAt + HOLD.toNanos();
                        }
                        actor.rest();
                    });
                });
            });
        }));
        world.atEnd(() -> {
            world.runFor(HOLD.toNanos());
            LockWorkload.checkTidy(world);
        });
    }

    private static long leaders(Map<SimProcess, LeaderElection> candidates) {
        return candidates.entrySet().stream()
                .filter(entry -> entry.getKey().isAlive() && entry.getValue().isLeader())
                .count();
    }

    private static void everyone(World world, int threads, Consumer<Actor> round) {
        world.eachClient(process -> Actor.start(process, threads, round));
        world.atEnd(() -> LockWorkload.checkTidy(world));
    }

    private static void hold(Actor actor, SharedLock lock, int permits) {
        boolean patient = actor.random.nextInt(3) > 0;
        Duration wait = patient ? PATIENT : Duration.ofMillis(actor.random.nextInt(2) * 300L);
        actor.process.when(lock.acquireAsync(wait), (lease, error) -> {
            if (lease == null) {
                failed(actor, patient ? error : null);
            } else {
                Ledger.Entry entry = actor.world.ledger().watch(actor.process, lease, permits);
                actor.process.in(actor.workNanos(), () -> entry.close(actor::rest));
            }
        });
    }

    private static void holdAll(Actor actor, List<Lease> leases, Throwable error) {
        if (leases == null) {
            failed(actor, error);
            return;
        }
        List<Ledger.Entry> entries = leases.stream()
                .map(lease -> actor.world.ledger().watch(actor.process, lease))
                .toList();
        actor.process.in(
                actor.workNanos(),
                () -> entries.forEach(entry -> entry.close(entry == entries.get(0) ? actor::rest : () -> {})));
    }

    private static void failed(Actor actor, Throwable error) {
        if (error instanceof LockTimeoutException) {
            actor.world.violate(NO_DEADLOCK, actor.process.client().name() + " waited in vain");
        }
        actor.rest();
    }

    private static List<String> someNames(Actor actor) {
        List<String> names = new ArrayList<>(List.of("a", "b", "c", "d"));
        Collections.shuffle(names, new Random(actor.random.nextLong()));
        return names.subList(0, 3);
    }
}
