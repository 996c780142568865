package dev.leasehold.testkit.sim.internal;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.client.Clients;
import dev.leasehold.internal.client.DefaultLockClient;
import dev.leasehold.internal.runtime.Environment;
import dev.leasehold.internal.topology.Topology.Links;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.testkit.sim.Fault;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** The production Sentinel client against a primary, two replicas and three sentinels. */
final class SimSentinels implements Topology {
    private final Shard shard;
    private final List<SimServer> sentinels;

    SimSentinels(World world) {
        shard = new Shard(world, world.addServer("redis-a"));
        shard.add(world.addServer("redis-b"));
        sentinels = Stream.of("sentinel-1", "sentinel-2", "sentinel-3")
                .map(world::addServer)
                .toList();
        shard.add(world.addServer("redis-c"));
        for (SimServer sentinel : sentinels) {
            sentinel.mode = "sentinel";
            sentinel.define("SENTINEL", (redis, words) -> answer(sentinel, words.get(1)));
        }
    }

    @Override
    public DefaultLockClient connect(Environment environment, Settings settings, Function<String, Link> links) {
        Function<Address, Link> open = address -> links.apply(address.toString());
        // Two are listed, so the client has to find the third.
        List<Address> seeds = sentinels.stream()
                .limit(2)
                .map(sentinel -> new Address(sentinel.name(), SimServer.PORT))
                .toList();
        return Clients.sentinel(environment, settings, new Links(seeds, open, open, false), 0, "main");
    }

    @Override
    public List<SimServer> primaries() {
        return List.of(shard.primary());
    }

    @Override
    public boolean inject(Fault fault) {
        if (fault.kind() == Fault.Kind.FAILBACK) {
            shard.failOverAndBack(fault, sentinels);
            return true;
        }
        boolean failover = fault.kind() == Fault.Kind.FAILOVER || fault.kind() == Fault.Kind.SPLIT_FAILOVER;
        if (failover) {
            shard.failOver(fault, sentinels, () -> {});
        }
        return failover;
    }

    private Object answer(SimServer sentinel, String question) {
        String port = "" + SimServer.PORT;
        return switch (question.toUpperCase(Locale.ROOT)) {
            case "MYID" -> sentinel.name();
            case "SENTINELS" ->
                sentinels.stream()
                        .filter(other -> other != sentinel)
                        .map(other -> List.of("ip", other.name(), "port", port, "runid", other.name()))
                        .toList();
            case "REPLICAS" ->
                shard.members().stream()
                        .filter(member -> member != shard.primaryKnownTo(sentinel))
                        .map(replica -> List.of("ip", replica.name(), "port", port))
                        .toList();
            case "GET-MASTER-ADDR-BY-NAME" ->
                List.of(shard.primaryKnownTo(sentinel).name(), port);
            default -> throw new IllegalArgumentException("The simulator does not model SENTINEL " + question);
        };
    }
}
