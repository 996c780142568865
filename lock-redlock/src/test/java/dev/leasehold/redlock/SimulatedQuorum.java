package dev.leasehold.redlock;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;
import static dev.leasehold.testkit.sim.internal.Events.SECONDS;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.client.DefaultLockClient;
import dev.leasehold.internal.runtime.Environment;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.support.Text;
import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.internal.SimQuorum;
import dev.leasehold.testkit.sim.internal.SimServer;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.World;
import dev.leasehold.testkit.sim.internal.redis.Keyspace;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.Supplier;

/** The production client on simulated nodes, of which at most a minority is recovering from a restart at any time. */
final class SimulatedQuorum implements Topology {
    private static final long HOUR_MICROS = 3_600_000_000L;

    private final World world;
    private final Topology quorum;
    private final List<SimServer> servers;

    SimulatedQuorum(World world, int nodes) {
        this.world = world;
        quorum = new SimQuorum(world, nodes);
        servers = world.servers();
        // Tokens must not lean on the clock, so in most runs one node's counters leap ahead of it now and then.
        SplittableRandom random = world.newRandom();
        for (int leaps = random.nextInt(4); leaps > 0; leaps--) {
            SimServer server = servers.get(random.nextInt(nodes));
            long micros = HOUR_MICROS * random.nextInt(1, 100);
            world.events().at(random.nextLong(20 * SECONDS), () -> leap(server, micros));
        }
    }

    @Override
    public DefaultLockClient connect(Environment environment, Settings settings, Function<String, Link> links) {
        return quorum.connect(environment, settings, links);
    }

    @Override
    public boolean inject(Fault fault) {
        SimServer server = servers.get(Math.floorMod(fault.server(), servers.size()));
        long nanos = fault.amount() * MILLIS;
        switch (fault.kind()) {
            case RESTART -> restartIfMinority(server, () -> server.redis().data(), nanos);
            case RESTART_EMPTY, HIDDEN_RESTART -> restartIfMinority(server, Keyspace::new, nanos);
            case RESTART_STALE, FAILOVER, HIDDEN_FAILOVER, SPLIT_FAILOVER -> {
                Keyspace snapshot = server.redis().data().copy();
                world.events().in(nanos, () -> restartIfMinority(server, () -> snapshot, 50 * MILLIS));
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private void restartIfMinority(SimServer server, Supplier<Keyspace> data, long downNanos) {
        long otherVoters = servers.stream()
                .filter(other -> !other.equals(server) && votes(other))
                .count();
        if (otherVoters > servers.size() / 2) {
            server.restartFrom(data.get(), downNanos);
        }
    }

    private static boolean votes(SimServer server) {
        return server.isUp() && server.redis().runId().equals(field(server, "run"));
    }

    private static void leap(SimServer server, long micros) {
        if (votes(server) && !server.redis().memory().isFull()) {
            server.redis().run("HSET", Nodes.RECORD, "floor", "" + (Long.parseLong(field(server, "floor")) + micros));
        }
    }

    private static String field(SimServer server, String name) {
        Object value = server.redis().run("HGET", Nodes.RECORD, name);
        return value instanceof byte[] ? Text.string(value) : String.valueOf(value);
    }
}
