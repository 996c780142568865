package dev.leasehold.examples.soak;

import dev.leasehold.testkit.RedisCluster;
import dev.leasehold.testkit.RedisFixture;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.util.List;

/** Running Redis in one topology, and the faults that this topology can suffer. */
record Deployment(RedisFixture redis, List<Fault> faults) implements AutoCloseable {
    static final String KEY_PREFIX = "lock:";

    static Deployment start(String topology) {
        return switch (topology) {
            case "standalone" -> standalone();
            case "sentinel" -> sentinel();
            case "cluster" -> cluster();
            default ->
                throw new IllegalArgumentException(
                        "topology must be standalone, sentinel or cluster, but is " + topology);
        };
    }

    private static Deployment standalone() {
        RedisServer server = RedisServer.start();
        return new Deployment(
                server,
                List.of(
                        new Fault("flush", random -> server.command("FLUSHALL")),
                        new Fault("restart", random -> server.restartEmpty())));
    }

    private static Deployment sentinel() {
        RedisSentinelSet set = RedisSentinelSet.start();
        Fault failover = new Fault("failover", random -> {
            RedisServer old = set.primary();
            // The replica misses the last grants, as it would behind a slow link.
            set.cutReplication();
            Thread.sleep(random.nextInt(50));
            old.kill();
            set.heal();
            set.awaitFailover(old);
            old.restart();
            set.awaitSettled();
        });
        return new Deployment(
                set, List.of(new Fault("flush", random -> set.primary().command("FLUSHALL")), failover));
    }

    private static Deployment cluster() {
        RedisCluster cluster = RedisCluster.builder().replicas(1).start();
        Fault flush = new Fault("flush", random -> cluster.primaries().forEach(node -> node.command("FLUSHALL")));
        Fault failover = new Fault("failover", random -> {
            String busyKey = KEY_PREFIX + Ledger.lockName(random.nextInt(Ledger.ACCOUNTS));
            RedisServer old = cluster.primaryOf(busyKey);
            old.kill();
            cluster.awaitFailover(busyKey, old);
            old.restart();
            cluster.awaitSettled();
        });
        return new Deployment(cluster, List.of(flush, failover));
    }

    @Override
    public void close() {
        redis.close();
    }
}
