package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.internal.redis.Keyspace;
import java.util.List;

/** Makes a schedule's faults happen. */
final class Faults {
    private static final long SWITCH_NANOS = 50 * MILLIS;

    private final World world;
    private final Topology topology;

    Faults(World world, Topology topology) {
        this.world = world;
        this.topology = topology;
    }

    void inject(Fault fault) {
        Kind kind = fault.kind();
        List<SimClient> clients = pick(world.clients(), fault.client());
        List<SimServer> servers = pick(world.servers(), fault.server());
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
        } else if (!kind.hasClient()) {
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
            case RESTART_STALE, FAILOVER -> {
                Keyspace copy = server.redis().data().copy();
                world.trace().span(server.name(), Trace.Style.NETWORK, world.now() + nanos, "writes not copied");
                world.events().in(nanos, () -> {
                    if (fault.kind() == Kind.FAILOVER) {
                        server.replaceByReplica(copy, SWITCH_NANOS);
                    } else {
                        server.restartFrom(copy, SWITCH_NANOS);
                    }
                });
            }
            default -> throw new IllegalArgumentException(fault + " is no fault of a server");
        }
    }

    private static <T> List<T> pick(List<T> all, int index) {
        return index == Fault.ALL ? all : List.of(all.get(index % all.size()));
    }
}
