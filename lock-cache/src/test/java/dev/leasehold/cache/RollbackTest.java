package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.leasehold.LockClient;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that goes back to older data: a restart from a snapshot, or a failover to a replica that is behind. */
class RollbackTest extends SharedServerTestBase {
    private static final List<String> KEYS = keys(200);

    @ParameterizedTest
    @ValueSource(strings = {"invalidate", "clear", "put"})
    void aNewClientServesNothingThatWasChangedSinceTheSnapshot(String change) {
        RedisServer server = closeLater(RedisServer.start());
        try (LockClient gone = newcomer(server.uri())) {
            GuardedCache<String> cache = on(gone).build();
            cache.getAll(KEYS, this::countedBulk);
            server.command("SAVE");
            change(cache, change);
        }
        server.restart();
        assertThat((List<?>) server.command("KEYS", "*:cache:*")).hasSize(200);

        assertThat(on(newcomer(server.uri())).build().getAll(KEYS, keys -> Map.of()))
                .isEmpty();
    }

    @Test
    void aClientThatMissedTheChangeDoesNotVouchForASnapshot() {
        RedisServer server = closeLater(RedisServer.start());
        GuardedCache<String> reader = on(newcomer(server.uri())).build();
        reader.getAll(KEYS, this::countedBulk);
        server.command("SAVE");
        server.command("DEL", redisKey("7"));
        server.restart();

        until(() -> reader.get("probe", counted("row")).isPresent()
                && reader.getIfPresent("probe").isPresent());
        assertThat(reader.getIfPresent("7")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"invalidate", "clear", "put"})
    void theFirstReadAfterAHiddenFailoverServesNothingOld(String change) {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        GuardedCache<String> reader = on(client(pair.proxy.uri())).build();
        reader.getAll(KEYS, this::countedBulk);
        pair.detachReplica();
        try (LockClient gone = client(pair.proxy.uri())) {
            change(on(gone).build(), change);
        }
        assertThat(reader.getIfPresent("other")).isEmpty();
        pair.failOver();

        assertThat(reader.getAll(KEYS, keys -> Map.of())).isEmpty();
    }

    /** The first primary never follows the second, so it keeps its replication id. */
    @ParameterizedTest
    @ValueSource(strings = {"entry", "local level", "filter"})
    void nothingOldIsServedAfterAFailoverAndBack(String part) throws Exception {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        GuardedCache<String> reader =
                on(client(pair.proxy.uri())).bloomFilter(1000, 1e-6).build();
        GuardedCache<String> local = on(client(pair.proxy.uri())).localCache(10).build();
        reader.filter().rebuild(keys -> keys.accept("k"));
        ReplicaTest.awaitWitness(pair.primary, pair.replica);
        until(() -> local.get("k", counted("old")).isPresent() && local.stats().localHits() > 0);
        pair.detachReplica();
        on(newcomer(pair.replica.uri())).bloomFilter(1000, 1e-6).build().invalidateAll(List.of("k", "new"));
        assertThat(reader.getIfPresent("k")).contains("old");
        assertThat(reader.filter().mightContain("new")).isFalse();
        pair.primary.command("REPLICAOF", "NO", "ONE");

        switch (part) {
            case "entry" -> assertThat(reader.getIfPresent("k")).isEmpty();
            case "filter" -> assertThat(reader.filter().mightContain("new")).isTrue();
            default -> until(() -> local.getIfPresent("k").isEmpty());
        }
        reader.get("k", counted("new"));
        assertThat(reader.getIfPresent("k")).contains("new");
    }

    @Test
    void aChangeIsNotUndoneAfterTheRecordOfUnreplicatedChangesWasLost() {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        pair.proxy.block("WAIT");
        GuardedCache<String> reader = on(client(pair.proxy.uri())).build();
        try (LockClient gone = client(pair.proxy.uri())) {
            GuardedCache<String> writer = on(gone).build();
            writer.invalidate("first");
            // The writer never reads, so the generation's key soon expires, and the record with it.
            until(() -> Long.valueOf(0).equals(pair.primary.command("EXISTS", "lock:~lh:cache-generation:" + name)));
            reader.getAll(KEYS, this::countedBulk);
            pair.detachReplica();
            writer.invalidateAll(KEYS);
        }
        pair.failOver();

        assertThat(reader.getAll(KEYS, keys -> Map.of())).isEmpty();
    }

    @Test
    void whatARollbackVoidsIsLoadedOnceAndUnderTheCap() throws Exception {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        GuardedCache<String> cache =
                on(client(pair.proxy.uri())).maxConcurrentLoads(2).build();
        cache.getAll(KEYS, this::countedBulk);
        pair.detachReplica();
        until(() -> catchThrowable(() -> cache.invalidate("0")) == null);
        pair.failOver();

        loads.set(0);
        Gate gate = new Gate("new");
        List<Future<Optional<String>>> calls = blocked(24, i -> cache.get("" + i % 6, gate));
        until(() -> loads.get() >= 2);
        assertThat(loads).hasValue(2);
        gate.open();
        for (Future<Optional<String>> call : calls) {
            assertThat(result(call)).contains("new");
        }
        assertThat(loads).hasValue(6);
    }

    @Test
    void theLocalLevelForgetsWhatItHadBeforeAHiddenFailover() {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        GuardedCache<String> cache = on(client(pair.proxy.uri())).localCache(10).build();
        until(() -> cache.get("k", counted("old")).isPresent() && cache.stats().localHits() > 0);
        pair.detachReplica();
        on(newcomer(pair.replica.uri())).build().invalidate("k");
        pair.failOver();

        until(() -> cache.get("k", counted("new")).equals(Optional.of("new")));
    }

    @Test
    void aFilterThatLostAdditionsAdmitsEveryKeyUntilItIsRebuilt() throws Exception {
        RedisServer server = closeLater(RedisServer.start());
        try (LockClient gone = newcomer(server.uri())) {
            GuardedCache<String> cache = on(gone).bloomFilter(1000, 1e-6).build();
            cache.filter().rebuild(keys -> keys.accept("first"));
            server.command("SAVE");
            cache.filter().addAll(KEYS);
        }
        server.restart();

        GuardedCache<String> cache =
                on(newcomer(server.uri())).bloomFilter(1000, 1e-6).build();
        assertThat(cache.filter().retainAdmitted(KEYS)).hasSize(200);
        assertThat(cache.getAll(KEYS, this::countedBulk)).hasSize(200);
    }

    @Test
    void aFilterWithASourceOfKeysBuildsAndRebuildsItself() {
        ReplicatedPair pair = closeLater(new ReplicatedPair());
        List<String> rows = new CopyOnWriteArrayList<>(List.of("first"));
        AtomicInteger listings = new AtomicInteger();
        LockClient locks = closeLater(LockClient.builder()
                .uri(pair.proxy.uri())
                .leaseTime(Duration.ofSeconds(2))
                .commandTimeout(Duration.ofSeconds(5))
                .build());
        GuardedCache<String> cache = on(locks)
                .absentTtl(Duration.ZERO)
                .bloomFilter(1000, 1e-6, keys -> {
                    listings.incrementAndGet();
                    rows.forEach(keys);
                })
                .build();
        Callable<Boolean> filters = () -> {
            long before = cache.stats().filtered();
            return cache.get("unknown", counted(null)).isEmpty()
                    && cache.stats().filtered() > before;
        };
        until(filters);
        pair.detachReplica();
        until(() -> locks.spi()
                        .loop()
                        .call(() -> locks.spi().server(0).orElseThrow().replicas())
                == 0);
        rows.addAll(KEYS);
        cache.invalidateAll(KEYS);
        pair.failOver();

        assertThat(cache.getAll(KEYS.subList(0, 100), this::countedBulk)).hasSize(100);
        until(filters);
        assertThat(cache.getAll(KEYS, this::countedBulk)).hasSize(200);
        assertThat(listings).hasValue(2);
    }

    /** It does not wait for a young server to become fit for locks, which the cache does not need. */
    private LockClient newcomer(String uri) {
        return closeLater(LockClient.builder()
                .uri(uri)
                .connectLazily()
                .commandTimeout(Duration.ofSeconds(5))
                .build());
    }

    private static void change(GuardedCache<String> cache, String change) {
        switch (change) {
            case "invalidate" -> cache.invalidateAll(KEYS);
            case "clear" -> cache.clear();
            default -> KEYS.forEach(key -> cache.put(key, "new"));
        }
    }
}
