package dev.leasehold.bench.recovery;

import dev.leasehold.testkit.RedisCluster;
import dev.leasehold.testkit.RedisFixture;
import dev.leasehold.testkit.RedisProxy;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * Servers, and the event that befalls them.
 *
 * @param addresses the {@code host:port} of the server, the sentinels or the Cluster's nodes
 * @param lag makes the successor miss whatever is written afterwards
 * @param event returns when Redis is back
 */
record Deployment(
        Kind kind,
        String uri,
        List<String> addresses,
        String masterName,
        Runnable lag,
        Runnable event,
        List<RedisFixture> fixtures)
        implements AutoCloseable {
    /** Puts every name on the Cluster's shard that fails. */
    static final String TAG = "{shop}";

    enum Kind {
        ONE_ADDRESS,
        SENTINEL,
        CLUSTER
    }

    static Deployment restart(boolean withData) {
        RedisServer redis = withData ? RedisServer.builder().persistent().start() : RedisServer.start();
        Runnable event = withData ? redis::restart : redis::restartEmpty;
        return new Deployment(
                Kind.ONE_ADDRESS, redis.uri(), addresses(List.of(redis)), "", () -> {}, event, List.of(redis));
    }

    static Deployment hiddenFailover() {
        RedisServer primary = RedisServer.start();
        RedisServer replica = RedisServer.builder()
                .config("replicaof", primary.host(), "" + primary.port())
                .start();
        while (!replica.info("master_link_status").equals("up")) {
            LockSupport.parkNanos(10_000_000);
        }
        RedisProxy proxy = RedisProxy.to(primary);
        return new Deployment(
                Kind.ONE_ADDRESS,
                proxy.uri(),
                List.of(primary.host() + ":" + proxy.port()),
                "",
                () -> replica.command("REPLICAOF", "NO", "ONE"),
                () -> proxy.switchBackend(primary, replica),
                List.of(proxy, primary, replica));
    }

    static Deployment sentinelFailover() {
        RedisSentinelSet set = RedisSentinelSet.start();
        // A replica that has been away for ten times this is not promoted, and Redisson waits for it with each lock.
        set.sentinels()
                .forEach(each -> each.command("SENTINEL", "SET", set.masterName(), "down-after-milliseconds", "2000"));
        RedisServer old = set.primary();

        Runnable event = () -> {
            old.kill();
            set.awaitFailover(old);
        };
        return new Deployment(
                Kind.SENTINEL,
                set.uri(),
                addresses(set.sentinels()),
                set.masterName(),
                () -> detach(set.replicas(), old),
                event,
                List.of(set));
    }

    static Deployment clusterFailover() {
        RedisCluster cluster = RedisCluster.builder().replicas(1).start();
        RedisServer old = cluster.primaryOf(TAG);
        Runnable lag = () -> detach(cluster.replicasOf(old), old);
        Runnable event = () -> {
            old.kill();
            cluster.awaitFailover(TAG, old);
        };
        return new Deployment(
                Kind.CLUSTER, cluster.uri(), addresses(cluster.nodes()), "", lag, event, List.of(cluster));
    }

    /** The port behind one that the testkit's sentinels announce, which is a proxy's with four threads for each connection. */
    int directPort(int announced) {
        return fixtures.get(0) instanceof RedisSentinelSet set
                ? set.nodes().stream()
                        .filter(node -> set.proxy(node).port() == announced)
                        .mapToInt(RedisServer::port)
                        .findAny()
                        .orElse(announced)
                : announced;
    }

    private static void detach(List<RedisServer> replicas, RedisServer primary) {
        replicas.forEach(replica -> replica.command("CONFIG", "SET", "masterauth", "wrong"));
        primary.command("CLIENT", "KILL", "TYPE", "replica");
    }

    private static List<String> addresses(List<RedisServer> servers) {
        return servers.stream()
                .map(server -> server.host() + ":" + server.port())
                .toList();
    }

    @Override
    public void close() {
        fixtures.forEach(RedisFixture::close);
    }
}
