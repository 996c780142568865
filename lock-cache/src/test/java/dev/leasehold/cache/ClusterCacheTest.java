package dev.leasehold.cache;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.testkit.RedisCluster;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ClusterCacheTest extends CacheCases {
    private static RedisCluster cluster;

    @BeforeAll
    static void start() {
        cluster = RedisCluster.builder().nodeTimeout(Duration.ofSeconds(15)).start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Override
    String uri() {
        return cluster.uri();
    }

    @Test
    void spreadsItsKeysOverTheNodes() {
        builder().build().getAll(keys(900), this::countedBulk);
        assertThat(cluster.primaries())
                .allSatisfy(node -> assertThat(keysOn(node, "*")).hasSizeBetween(200, 400));
    }

    @Test
    void worksWhileAKeysSlotMigrates() throws Exception {
        RedisCluster own = closeLater(RedisCluster.start());
        GuardedCache<String> cache = on(client(own.uri())).build();
        GuardedCache<String> local = on(client(own.uri())).localCache(10).build();
        Gate gate = new Gate("first");
        Future<Optional<String>> slow = gate.enter(cache, "k");
        String key = own.primaries().stream()
                .flatMap(node -> keysOn(node, "k").stream())
                .findFirst()
                .orElseThrow();
        RedisServer source = own.primaryOf(key);
        RedisServer target = own.primaries().stream()
                .filter(node -> node != source)
                .findFirst()
                .orElseThrow();
        RedisCluster.Migration migration = own.beginMigration(RedisCluster.slotOf(key), target);
        migration.moveKeys(key);
        gate.open();
        result(slow);
        assertThat(local.get("k", NEVER)).contains("first");
        cache.invalidate("k");
        assertThat(cache.get("k", counted("second"))).contains("second");
        until(() -> local.get("k", NEVER).equals(Optional.of("second")));
        cache.put("k", "third");
        migration.finish();
        until(() -> local.get("k", NEVER).equals(Optional.of("third")));
        long hits = local.stats().localHits();
        until(() -> local.getIfPresent("k").isPresent() && local.stats().localHits() > hits);
        cache.invalidate("k");
        until(() -> local.getIfPresent("k").isEmpty());
        assertThat(cache.stats().redisFailures()).isZero();
    }

    @Test
    void readsAndInvalidatesManyKeysOfASlotThatIsHalfMoved() {
        RedisCluster own = closeLater(RedisCluster.start());
        GuardedCache<String> cache = on(client(own.uri())).build();
        List<String> keys = List.of("{x}a", "{x}b", "{x}c", "{x}d");
        Map<String, String> values =
                cache.getAll(keys, wanted -> wanted.stream().collect(toMap(key -> key, key -> key + "!")));
        RedisServer source = own.primaries().stream()
                .filter(node -> keysOn(node, "*").size() == 4)
                .findFirst()
                .orElseThrow();
        RedisServer target = own.primaries().stream()
                .filter(node -> node != source)
                .findFirst()
                .orElseThrow();
        List<String> stored = keysOn(source, "*");
        own.beginMigration(RedisCluster.slotOf(stored.get(0)), target).moveKeys(stored.get(0), stored.get(1));

        assertThat(cache.getAll(keys, wanted -> Map.of())).hasSize(4).isEqualTo(values);
        cache.invalidateAll(keys);
        assertThat(keys).allSatisfy(key -> assertThat(cache.getIfPresent(key)).isEmpty());
        assertThat(cache.stats().redisFailures()).isZero();
    }

    @Test
    void aTargetThatGoesBackDuringAMigrationBringsBackNoOldValue() {
        RedisCluster own = closeLater(RedisCluster.start());
        GuardedCache<String> cache = on(client(own.uri())).build();
        cache.get("k", counted("old"));
        String key = own.primaries().stream()
                .flatMap(node -> keysOn(node, "k").stream())
                .findFirst()
                .orElseThrow();
        RedisServer source = own.primaryOf(key);
        RedisServer target = own.primaries().stream()
                .filter(node -> node != source)
                .findFirst()
                .orElseThrow();
        own.beginMigration(RedisCluster.slotOf(key), target).moveKeys(key);
        target.command("SAVE");
        cache.invalidate("k");
        target.restart();
        until(() -> String.valueOf(target.command("CLUSTER", "INFO")).contains("cluster_state:ok"));

        assertThat(keysOn(target, "k")).hasSize(1);
        assertThat(on(client(own.uri())).build().get("k", counted("new"))).contains("new");
    }

    @Test
    void norDoesItMakeTheFilterCallARowAbsent() throws InterruptedException {
        RedisCluster own = closeLater(RedisCluster.start());
        GuardedCache<String> cache =
                on(client(own.uri())).bloomFilter(1000, 0.001).build();
        cache.filter().rebuild(keys -> keys.accept("old"));
        String key = own.primaries().stream()
                .flatMap(node -> ((List<?>) node.command("KEYS", "*~lh:cache-filter:" + name)).stream())
                .findFirst()
                .orElseThrow()
                .toString();
        RedisServer source = own.primaryOf(key);
        RedisServer target = own.primaries().stream()
                .filter(node -> node != source)
                .findFirst()
                .orElseThrow();
        own.beginMigration(RedisCluster.slotOf(key), target).moveKeys(key);
        target.command("SAVE");
        cache.filter().add("new");
        target.restart();
        until(() -> String.valueOf(target.command("CLUSTER", "INFO")).contains("cluster_state:ok"));

        assertThat(on(client(own.uri())).bloomFilter(1000, 0.001).build().get("new", counted("row")))
                .contains("row");
    }

    private List<String> keysOn(RedisServer node, String pattern) {
        return ((List<?>) node.command("KEYS", "*~lh:cache:" + name + ":" + pattern))
                .stream().map(Object::toString).toList();
    }
}
