package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.fencing.RedisClaim;
import dev.leasehold.fencing.RedisFence;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A change that must last waits for a replica, where the primary has one. */
class ReplicaTest extends CacheTestBase {
    private static final Duration HOUR = Duration.ofHours(1);

    private final ReplicatedPair pair = closeLater(new ReplicatedPair());

    @Override
    String uri() {
        return pair.proxy.uri();
    }

    /** A client can vouch for a replica that had started by its last check, and uptime is in whole seconds. */
    static void awaitWitness(RedisServer primary, RedisServer replica) {
        until(() -> Integer.parseInt(replica.info("uptime_in_seconds")) >= 2);
        until(() ->
                !primary.command("PUBSUB", "CHANNELS", "*cache-unreplicated").equals(List.of()));
    }

    @Test
    void noChangeIsAcknowledgedThatTheReplicaLacks() throws Exception {
        LockClient locks = closeLater(LockClient.builder()
                .uri(uri())
                .commandTimeout(Duration.ofSeconds(1))
                .build());
        GuardedCache<String> cache = on(locks).build();
        DelayQueue queue = DelayQueue.of(locks, name);
        WriteBehind<String> writes = WriteBehind.builder(locks, cache, Codec.utf8())
                .flushInterval(Duration.ofDays(3650))
                .start(changes -> {});
        RedisClaim stock = RedisFence.on(locks).claimWithToken(1, "stock");
        keys(200).forEach(id -> queue.schedule(id, "task", HOUR));
        assertThat(queue.cancel("0")).isTrue();
        writes.put("k", "accepted");
        stock.set("accepted");
        pair.stallReplica();

        List<Runnable> changes = List.of(
                () -> queue.schedule("task", HOUR),
                () -> queue.cancel("1"),
                () -> writes.put("k", "lost"),
                () -> stock.set("lost"),
                () -> cache.invalidate("k"));
        for (Future<Throwable> thrown : changes.stream()
                .map(change -> async(() -> catchThrowable(change::run)))
                .toList()) {
            assertThat(result(thrown)).isInstanceOf(LockUnavailableException.class);
        }
        pair.failOver();

        until(() -> catchThrowable(queue::size) == null);
        assertThat(queue.size()).isEqualTo(199);
        assertThat(writes.get("k", NEVER)).contains("accepted");
        assertThat(stock.get()).contains("accepted");
    }

    @Test
    void aHiddenFailoverThatLosesNothingLeavesTheCacheWarmThoughANewClientComesFirst() {
        GuardedCache<String> witness = warmCache();
        witness.invalidate("0");
        pair.awaitReplica();
        pair.failOver();

        GuardedCache<String> newcomer = on(closeLater(
                        LockClient.builder().uri(uri()).connectLazily().build()))
                .build();
        until(() -> newcomer.getIfPresent("1").isPresent());
        assertThat(newcomer.getAll(keys(200), keys -> Map.of())).hasSize(199);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWitnessDoesNotVouchForAReplicaThatMissedAnothersChange(boolean waitIsDenied) {
        GuardedCache<String> witness = warmCache();
        if (waitIsDenied) {
            pair.proxy.block("WAIT");
            pair.stallReplica();
        } else {
            pair.detachReplica();
        }
        try (LockClient gone = client(uri())) {
            GuardedCache<String> cache = on(gone).build();
            until(() -> catchThrowable(() -> cache.invalidate("0")) == null);
        }
        pair.failOver();

        assertThat(pair.replica.command("EXISTS", "lock:~lh:cache:" + name + ":0"))
                .isEqualTo(1L);
        assertThat(witness.getIfPresent("0")).isEmpty();
    }

    @Test
    void aWriteThatOutlivesItsCacheDoesNotVouchForAReplica() {
        GuardedCache<String> closing = warmCache();
        // Whether its lock survives the failover does not matter: the write ends with a change either way.
        Throwable unused = catchThrowable(() -> closing.write("k", "written", lease -> {
            closing.close();
            pair.detachReplica();
            try (LockClient gone = client(uri())) {
                GuardedCache<String> cache = on(gone).build();
                until(() -> catchThrowable(() -> cache.invalidate("0")) == null);
            }
            pair.failOver();
        }));

        assertThat(pair.replica.command("EXISTS", "lock:~lh:cache:" + name + ":0"))
                .isEqualTo(1L);
        LockClient newcomer =
                closeLater(LockClient.builder().uri(uri()).connectLazily().build());
        assertThat(on(newcomer).build().getIfPresent("0")).isEmpty();
    }

    @Test
    void aWitnessDoesNotVouchForAReplicaOtherThanTheOneThatAcknowledged() {
        RedisServer second = closeLater(RedisServer.start());
        second.command("REPLICAOF", pair.primary.host(), Integer.toString(pair.primary.port()));
        until(() -> second.info("master_link_status").equals("up")
                && pair.primary.info("slave1").contains("state=online"));
        GuardedCache<String> witness = warmCache();
        pair.stallReplica();
        try (LockClient gone = client(uri())) {
            on(gone).build().invalidate("0");
        }
        pair.failOver();

        assertThat(pair.replica.command("EXISTS", "lock:~lh:cache:" + name + ":0"))
                .isEqualTo(1L);
        assertThat(witness.getIfPresent("0")).isEmpty();
    }

    private GuardedCache<String> warmCache() {
        until(() -> Integer.parseInt(pair.replica.info("uptime_in_seconds")) >= 2);
        GuardedCache<String> cache = builder().build();
        cache.getIfPresent("0");
        awaitWitness(pair.primary, pair.replica);
        cache.getAll(keys(200), this::countedBulk);
        return cache;
    }
}
