package dev.leasehold.cache.internal.protocol;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.leasehold.LockClient;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.Failure;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class FailedChangesTest {
    @Test
    void anInvalidationIsRememberedUntilThePutThatReplacesItEnds() {
        try (RedisServer server = RedisServer.start();
                LockClient other = LockClient.connect(server.uri())) {
            GuardedCache<String> elsewhere = cache(other);
            elsewhere.put("k", "old");
            try (LockClient client = LockClient.connect(server.uri())) {
                ClientSpi spi = ClientSpi.of(client);
                GuardedCache<String> cache = cache(client);
                FailedChanges failed = CacheClient.of(spi, spi.redis("test")).open("c").failedChanges;
                spi.loop().run(() -> {
                    failed.add(List.of("k"), false);
                    failed.replace("k", neverEnds -> {}, Callback.of(answer -> {}, failure -> {}));
                });
                assertThat(cache.getIfPresent("k")).isEmpty();
            }
            assertThat(elsewhere.getIfPresent("k")).isEmpty();
        }
    }

    @Test
    void aChangeThatFailsAfterItsCacheWasClosedIsRememberedByTheNextCacheOfThatName() {
        try (RedisServer server = RedisServer.start();
                LockClient client = LockClient.connect(server.uri())) {
            ClientSpi spi = ClientSpi.of(client);
            Keyspace closed = CacheClient.of(spi, spi.redis("test")).open("c");
            Duration minute = Duration.ofMinutes(1);
            Timing timing = new Timing(minute, minute, 0, ZERO, ZERO, ZERO, minute, minute);
            RedisLevel level = spi.loop().call(() -> new RedisLevel(closed, timing, false, () -> {}));
            spi.loop().run(closed::release);
            GuardedCache<String> next = GuardedCache.builder(client, "c", Codec.utf8())
                    .localCache(10)
                    .build();
            next.put("k", "old");
            await().until(() ->
                    next.getIfPresent("k").isPresent() && next.stats().localHits() > 0);
            // Reads work, and invalidations fail.
            server.command("ACL", "SETUSER", "default", "-del");

            Failure failure = spi.loop()
                    .await(outcome -> level.invalidate(
                            List.of(closed.key("k")),
                            Callback.of(done -> outcome.fail(IllegalStateException::new), outcome::succeed)));

            assertThat(failure.kind()).isEqualTo(Failure.Kind.REFUSED);
            assertThat(next.getIfPresent("k")).isEmpty();
            server.command("ACL", "SETUSER", "default", "+del");
            await().until(() -> server.command("EXISTS", "lock:~lh:cache:c:k").equals(0L));
        }
    }

    @Test
    void aFlushThatEndsAfterItsCacheWasClosedLeavesNoSubscription() throws Exception {
        try (RedisServer server = RedisServer.start();
                LockClient client = LockClient.connect(server.uri())) {
            try (GuardedCache<String> filtered = GuardedCache.builder(client, "c", Codec.utf8())
                    .bloomFilter(100, 0.01)
                    .build()) {
                filtered.filter().rebuild(keys -> {});
            }
            ClientSpi spi = ClientSpi.of(client);
            Keyspace closed = CacheClient.of(spi, spi.redis("test")).open("c");
            spi.loop().run(closed::release);

            spi.loop()
                    .<Boolean>await(
                            outcome -> closed.addToAnyFilter(List.of("k"), Callback.completing(outcome, () -> "add")));

            await().during(Duration.ofMillis(300))
                    .atMost(Duration.ofSeconds(5))
                    .until(() -> server.command("PUBSUB", "CHANNELS", "*cache*").equals(List.of()));
        }
    }

    private static GuardedCache<String> cache(LockClient client) {
        return GuardedCache.builder(client, "c", Codec.utf8()).build();
    }
}
