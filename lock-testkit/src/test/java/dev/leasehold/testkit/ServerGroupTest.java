package dev.leasehold.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.function.Executable;

class ServerGroupTest {
    /** The scenarios mostly wait for failure detectors, so they all run at once. */
    @TestFactory
    Stream<DynamicTest> scenarios() {
        ExecutorService threads = Executors.newCachedThreadPool();
        return Stream.of(
                        started(threads, "Sentinel loses writes behind a cut link", this::sentinelLosesWrites),
                        started(threads, "Sentinel partition over TLS", this::sentinelPartition),
                        started(threads, "Sentinel forced failover", this::sentinelForcedFailover),
                        started(threads, "Cluster migration over TLS", this::clusterMigration),
                        started(threads, "Cluster failover", this::clusterFailover))
                .onClose(threads::shutdownNow);
    }

    private static DynamicTest started(ExecutorService threads, String name, Executable scenario) {
        Callable<Throwable> failure = () -> catchThrowable(scenario::execute);
        Future<Throwable> result = threads.submit(failure);
        return DynamicTest.dynamicTest(name, () -> {
            if (result.get() != null) {
                throw result.get();
            }
        });
    }

    private void sentinelLosesWrites() {
        try (RedisSentinelSet set = RedisSentinelSet.start()) {
            RedisServer old = set.primary();
            old.command("SET", "replicated", "1");
            await().until(() -> set.replicas().get(0).command("GET", "replicated") != null);
            set.cutReplication();
            old.command("SET", "lost", "1");
            old.kill();
            RedisServer promoted = set.awaitFailover(old);
            assertThat(promoted.command("KEYS", "*")).isEqualTo(List.of("replicated"));
        }
    }

    private void sentinelPartition() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.builder()
                .tls()
                .user("app", "secret")
                .sentinelUser("watch", "a&b")
                .start()) {
            assertThat(set.uri())
                    .matches("rediss-sentinel://app:secret@(127.0.0.1:\\d+,?){3}/mymaster"
                            + "\\?sentinelUsername=watch&sentinelPassword=a%26b");
            int sentinelPort = set.sentinels().get(0).port();
            try (RawClient toPrimary = new RawClient(set.proxy(set.primary()).port(), set.sslContext());
                    RawClient toSentinel = new RawClient(sentinelPort, set.sslContext())) {
                assertThat(toPrimary.call("AUTH app secret")).isEqualTo("+OK");
                assertThat(toSentinel.call("PING")).startsWith("-NOAUTH");
                assertThat(toSentinel.call("AUTH watch a&b")).isEqualTo("+OK");

                RedisServer old = set.partitionPrimary();
                RedisServer promoted = set.awaitFailover(old);
                assertThat(toPrimary.call("SET stale 1")).isEqualTo("+OK");
                assertThat(toPrimary.call("WAIT 1 50")).isEqualTo(":0");
                assertThat(old.info("connected_slaves")).isEqualTo("1");
                assertThat(promoted.command("SET", "fresh", "1")).isEqualTo("OK");

                set.heal();
                set.awaitSettled();
                assertThat(old.command("KEYS", "*")).isEqualTo(List.of("fresh"));
            }
        }
    }

    private void sentinelForcedFailover() {
        try (RedisSentinelSet set = RedisSentinelSet.builder()
                .replicas(2)
                .password("data")
                .sentinelPassword("watch")
                .start()) {
            assertThat(set.uri()).startsWith("redis-sentinel://:data@").endsWith("?sentinelPassword=watch");
            List<RedisServer> replicas = set.replicas();
            RedisServer promoted = set.failover();
            assertThat(promoted).isIn(replicas);
            assertThat(promoted.info("role")).isEqualTo("master");
        }
    }

    private void clusterMigration() {
        try (RedisCluster cluster =
                RedisCluster.builder().tls().user("app", "secret").start()) {
            assertThat(cluster.uri()).matches("rediss-cluster://app:secret@(127.0.0.1:\\d+,?){3}");
            assertThat(cluster.primaries()).hasSize(3);
            RedisServer source = cluster.primaryOf("{a}");
            RedisServer target = cluster.primaryOf("{b}");
            source.command("MSET", "{a}1", "1", "{a}2", "2");

            RedisCluster.Migration migration = cluster.beginMigration(RedisCluster.slotOf("{a}"), target);
            migration.moveKeys("{a}1");
            assertThatThrownBy(() -> source.command("GET", "{a}1")).hasMessageStartingWith("ASK");
            assertThat(source.command("GET", "{a}2")).isEqualTo("2");

            migration.finish();
            assertThat(cluster.primaryOf("{a}")).isSameAs(target);
            assertThatThrownBy(() -> source.command("GET", "{a}2")).hasMessageStartingWith("MOVED");
            assertThat(target.command("MGET", "{a}1", "{a}2")).isEqualTo(List.of("1", "2"));
        }
    }

    private void clusterFailover() {
        try (RedisCluster cluster = RedisCluster.builder().replicas(1).start()) {
            RedisServer first = cluster.primaryOf("k");
            first.command("SET", "k", "v");
            RedisServer second = cluster.failover(first);
            assertThat(second.command("GET", "k")).isEqualTo("v");
            cluster.awaitSettled();
            assertThat(cluster.replicasOf(second)).containsExactly(first);

            second.kill();
            assertThat(cluster.awaitFailover("k", second)).isSameAs(first);
            assertThat(first.command("GET", "k")).isEqualTo("v");
        }
    }
}
