package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.internal.redis.Keyspace;
import dev.leasehold.testkit.sim.internal.redis.Memory;
import java.util.List;
import java.util.SplittableRandom;

/** Makes a schedule's faults happen. */
final class Faults {
    private static final long SWITCH_NANOS = 50 * MILLIS;

    private final World world;
    private final Topology topology;
    private final SplittableRandom random;
    private long policyStaysUntil;

    Faults(World world, Topology topology) {
        this.world = world;
        this.topology = topology;
        // Not from the world's stream, whose draws decide the workload.
        random = new SplittableRandom(world.schedule().seed());
        // In half of the runs that evict, the policy is there from the start. In the others it changes.
        if (random.nextBoolean()) {
            world.schedule().faults().stream()
                    .map(Fault::kind)
                    .filter(kind -> kind == Kind.EVICT_VOLATILE || kind == Kind.EVICT_ANY)
                    .findFirst()
                    .ifPresent(this::setPolicy);
        }
    }

    void inject(Fault fault) {
        Kind kind = fault.kind();
        List<SimClient> clients = pick(world.clients(), fault.client());
        List<SimServer> servers = pick(strikesPrimaries(kind) ? primaries() : world.servers(), fault.server());
        world.trace()
                .fault(() -> fault.describe(servers.size() == 1 ? servers.get(0).name() : "every server"));
        if (kind.isRate() && !fault.isWithinGuarantees()) {
            world.guarantees().driftExceeded();
        }
        if (topology.inject(fault)) {
            return;
        }
        if (!kind.hasServer()) {
            clients.forEach(client -> strike(client, fault));
        } else if (!kind.hasClient() || kind == Kind.SPLIT_FAILOVER) {
            servers.forEach(server -> strike(server, fault));
        } else {
            long until = world.now() + fault.amount() * MILLIS;
            for (SimClient client : clients) {
                world.trace().span(client.name(), Trace.Style.NETWORK, until, kind);
                servers.forEach(server -> client.routeTo(server).impair(kind, until));
            }
        }
    }

    private static void strike(SimClient client, Fault fault) {
        long nanos = fault.amount() * MILLIS;
        switch (fault.kind()) {
            case CLIENT_CLOCK_RATE -> client.setClockRate(fault.amount());
            case PAUSE -> client.pause(nanos);
            case PAUSE_IN_FLIGHT -> client.pauseAfterNextRequest(nanos);
            case CRASH -> client.crash(nanos);
            case PAUSE_AT_CALL -> client.atSomeRemoteCall(() -> client.pause(nanos));
            case CRASH_AT_CALL -> client.atSomeRemoteCall(() -> client.crash(nanos));
            case CLOSE -> client.close(nanos);
            case JOIN -> client.start();
            default -> throw new IllegalArgumentException(fault + " is no fault of a client");
        }
    }

    private void strike(SimServer server, Fault fault) {
        long nanos = fault.amount() * MILLIS;
        if (fault.kind() == Kind.SERVER_CLOCK_JUMP || fault.kind() == Kind.FLUSH) {
            world.trace().span(server.name(), Trace.Style.DOWN, world.now(), fault.kind());
        }
        if (fault.kind() == Kind.SERVER_CLOCK_JUMP || (fault.kind().isRate() && !fault.isWithinGuarantees())) {
            world.guarantees().clockStepped();
        }
        switch (fault.kind()) {
            case SERVER_CLOCK_RATE -> server.clock.setRate(fault.amount());
            case SERVER_CLOCK_JUMP -> {
                server.clock.jump(nanos);
                if (nanos > 0) {
                    world.guarantees().keysVanished();
                }
            }
            case FLUSH -> server.flush();
            case RESTART -> server.restart(nanos);
            case RESTART_EMPTY -> server.restartFrom(new Keyspace(), nanos);
            case HIDDEN_RESTART -> server.behindProxy(() -> server.restartFrom(new Keyspace(), nanos));
            case RESTART_STALE, FAILOVER, HIDDEN_FAILOVER, SPLIT_FAILOVER -> rollBack(server, fault);
            case EVICT_VOLATILE, EVICT_ANY -> {
                setPolicy(fault.kind());
                if (fault.kind() == Kind.EVICT_ANY) {
                    world.guarantees().dataLost();
                }
                world.trace().span(server.name(), Trace.Style.DOWN, world.now() + nanos, "evicts");
                evict(server, random.nextDouble(0.1, 1.1), world.now() + nanos);
            }
            case FULL -> {
                setPolicy(fault.kind());
                Memory memory = server.redis().memory();
                memory.setFull(true);
                world.count("full servers");
                world.trace().span(server.name(), Trace.Style.DOWN, world.now() + nanos, "out of memory");
                world.events().in(nanos, () -> memory.setFull(false));
            }
            case MOVE_SLOT, FAILBACK -> {}
            default -> throw new IllegalArgumentException(fault + " is no fault of a server");
        }
    }

    /** A copy of the data is taken now, and a process that has only that replaces the server later. */
    private void rollBack(SimServer server, Fault fault) {
        Keyspace copy = server.redis().data().copy();
        long time = world.now() + fault.amount() * MILLIS;
        world.trace().span(server.name(), Trace.Style.NETWORK, time, "writes not copied");
        world.events().at(time, () -> {
            if (fault.kind() == Kind.RESTART_STALE) {
                server.restartFrom(copy, SWITCH_NANOS);
            } else if (fault.kind() == Kind.HIDDEN_FAILOVER) {
                server.behindProxy(() -> server.replaceByReplica(copy, 0));
            } else {
                server.replaceByReplica(copy, SWITCH_NANOS);
            }
            if (fault.kind() == Kind.SPLIT_FAILOVER) {
                long until = time + world.schedule().leaseTime().toNanos();
                world.disturbedUntil(until);
                for (SimClient client : pick(world.clients(), fault.client())) {
                    world.trace().span(client.name(), Trace.Style.NETWORK, until, Kind.PARTITION);
                    client.routeTo(server).impair(Kind.PARTITION, until);
                }
            }
        });
    }

    private void evict(SimServer server, double share, long until) {
        if (server.isUp()) {
            world.redisIsBackAt(world.now());
            server.redis().memory().evict(key -> {
                boolean chosen = random.nextDouble() < share;
                if (chosen) {
                    world.count("keys evicted");
                    world.trace().note(server.name(), () -> "evicts " + key);
                }
                return chosen;
            });
        }
        long next = world.now() + random.nextLong(20 * MILLIS, 1000 * MILLIS);
        if (next < until) {
            world.events().at(next, () -> evict(server, share, until));
        }
    }

    /** A deployment's servers share their configuration. */
    /** On a Cluster, the guarantees assume that an allkeys policy lasts long enough for every client to hear of it. */
    private void setPolicy(Kind kind) {
        if (kind == Kind.EVICT_ANY && world.servers().get(0).mode.equals("cluster")) {
            long trusted = Math.max(world.schedule().leaseTime().toNanos() / 2, 2000 * MILLIS);
            policyStaysUntil = world.now() + trusted + 1000 * MILLIS;
        } else if (world.now() < policyStaysUntil) {
            return;
        }
        String policy = switch (kind) {
            case EVICT_VOLATILE -> "volatile-lru";
            case EVICT_ANY -> "allkeys-lru";
            default -> Memory.NO_EVICTION;
        };
        world.servers().forEach(server -> server.redis().memory().limit(policy));
    }

    private List<SimServer> primaries() {
        List<SimServer> primaries = topology.primaries();
        return primaries.isEmpty() ? world.servers() : primaries;
    }

    private static boolean strikesPrimaries(Kind kind) {
        return kind == Kind.SPLIT_FAILOVER || (!kind.hasClient() && !kind.isRate() && kind != Kind.SERVER_CLOCK_JUMP);
    }

    static <T> List<T> pick(List<T> all, int index) {
        return index == Fault.ALL ? all : List.of(all.get(index % all.size()));
    }
}
