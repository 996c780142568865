package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.leasehold.LockClient;
import dev.leasehold.redlock.Redlock;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** Values, entries that are not ours, bad input and statistics. */
class ValueTest extends SharedServerTestBase {
    @Test
    void localHitsAndCodecsRunOutsideTheClientsMonitor() {
        LockClient locks = client(uri());
        EventLoop loop = locks.spi().loop();
        Codec<String> needsAFreeMonitor = new Codec<>() {
            @Override
            public byte[] encode(String value) throws IOException {
                return Codec.utf8().encode(onAnotherThread(() -> loop.call(() -> value)));
            }

            @Override
            public String decode(byte[] bytes) throws IOException {
                String value = Codec.utf8().decode(bytes);
                return onAnotherThread(() -> loop.call(() -> value));
            }
        };
        GuardedCache<String> cache = GuardedCache.builder(locks, name, needsAFreeMonitor)
                .localCache(10)
                .build();

        assertThat(cache.get("loaded", counted("row"))).contains("row");
        cache.put("k", "value");
        assertThat(cache.getIfPresent("k")).contains("value");
        until(() -> cache.getIfPresent("loaded").isPresent() && cache.stats().localHits() > 0);

        assertThat(loop.call(() -> onAnotherThread(() -> cache.getIfPresent("loaded"))))
                .contains("row");
    }

    private <T> T onAnotherThread(Callable<T> task) {
        return assertDoesNotThrow(() -> result(async(task)));
    }

    record Product(String name, Instant added, ZonedDateTime sale, Map<String, List<LocalDate>> stock) {}

    @Test
    void noValueIsMistakenForAbsenceOrAHeader() {
        GuardedCache<String> writer = builder().build();
        GuardedCache<String> reader = builder().build();
        for (String value : List.of(
                "NULL", "null", "", "\n", "\0", "\ufffd😀", "LH2 A 0 0 0 0 0 0 0 0 0 \n", "é".repeat(1 << 20))) {
            writer.invalidate("k");
            writer.get("k", counted(value));
            assertThat(reader.get("k", NEVER)).contains(value);
        }
    }

    @Test
    void bytesAndGenericJsonRoundTrip() {
        LockClient locks = client(uri());
        byte[] bytes = new byte[5000];
        new Random(1).nextBytes(bytes);
        GuardedCache<byte[]> binary =
                GuardedCache.builder(locks, name, Codec.bytes()).build();
        binary.put("bytes", bytes);
        assertThat(binary.getIfPresent("bytes").orElseThrow()).isEqualTo(bytes);

        List<Product> products = List.of(new Product(
                "lamp",
                Instant.parse("2026-01-02T03:04:05.123456789Z"),
                ZonedDateTime.parse("2026-06-01T10:00+02:00[Europe/Paris]"),
                Map.of("north", List.of(LocalDate.of(2026, 2, 3)))));
        GuardedCache<List<Product>> json = GuardedCache.builder(
                        locks, name, JsonCodec.of(new TypeReference<List<Product>>() {}))
                .build();
        json.put("json", products);
        assertThat(json.getIfPresent("json")).contains(products);
    }

    @Test
    void anEntryThatCannotBeDecodedIsLoadedAgainOnce() throws Exception {
        GuardedCache<Integer> numbers = GuardedCache.builder(client(uri()), name, JsonCodec.of(Integer.class))
                .build();
        GuardedCache<String> texts = builder().build();
        for (String bad : List.of("not a number", "null")) {
            texts.put("k", bad);
            assertThat(numbers.getIfPresent("k")).isEmpty();
            loads.set(0);
            Gate gate = new Gate("7");
            List<Future<Optional<Integer>>> calls =
                    blocked(8, i -> numbers.get("k", key -> gate.load(key).map(Integer::valueOf)));
            gate.open();
            for (Future<Optional<Integer>> call : calls) {
                assertThat(result(call)).contains(7);
            }
            assertThat(loads).hasValue(1);
        }
        assertThat(numbers.stats().badEntries()).isGreaterThanOrEqualTo(4);
    }

    @Test
    void foreignDataAtTheKeyIsAMiss() {
        GuardedCache<String> cache = builder().build();
        List<String> junk = List.of("", "junk", "LH3 V 0 0 1 1 9999999999999999 0 0 0 0 \nnewer", "LH2 V 1 2");
        for (int i = 0; i < junk.size(); i++) {
            REDIS.command("SET", redisKey("" + i), junk.get(i));
        }
        REDIS.command("RPUSH", redisKey("4"), "a list");
        for (String key : keys(5)) {
            assertThat(cache.get(key, counted("row"))).contains("row");
            assertThat(cache.get(key, NEVER)).contains("row");
        }
        assertThat(cache.stats().badEntries()).isEqualTo(4);
    }

    @Test
    void cachesWithOneNameOnOneClientSeeEachOthersChangesAtOnce() throws Exception {
        LockClient locks = client(uri());
        GuardedCache<String> one = on(locks).localCache(10).build();
        GuardedCache<String> two = on(locks).localCache(10).build();
        Gate gate = new Gate("row");
        var unused = gate.enter(one, "k");
        Future<Optional<String>> waiter = blocked(1, i -> two.get("k", NEVER)).get(0);
        gate.open();
        assertThat(result(waiter)).contains("row");
        for (String value : keys(200)) {
            one.put("k", value);
            assertThat(two.get("k", NEVER)).contains(value);
            assertThat(two.get("k", NEVER)).contains(value);
        }
        one.close();
        assertThatThrownBy(() -> one.get("k", NEVER)).hasMessageContaining("is closed");
        long hits = two.stats().localHits();
        until(() -> two.get("k", NEVER).isPresent() && two.stats().localHits() > hits);
        builder().build().invalidate("k");
        until(() -> two.getIfPresent("k").isEmpty());
    }

    @Test
    void countsEachReadOnce() throws Exception {
        GuardedCache<String> cache = builder().loader(counted("row")).build();
        Gate gate = new Gate("row");
        List<Future<Optional<String>>> calls = blocked(4, i -> cache.get("k", gate));
        gate.open();
        for (Future<Optional<String>> call : calls) {
            result(call);
        }
        assertThat(cache.getAll(List.of("k", "k", "new"))).containsOnlyKeys("k", "new");
        assertThat(cache.get("new")).contains("row");
        CacheStats stats = cache.stats();
        assertThat(stats).isEqualTo(new CacheStats(0, 2, 0, 5, 0, 3, 2, stats.loadTime(), 0, 0, 0, 0, 0, 0));
        assertThat(stats.loadTime()).isPositive();
    }

    @Test
    void aRedlockClientIsToldWhatToUseInstead() {
        List<String> nodes = List.of(
                uri(),
                closeLater(RedisServer.start()).uri(),
                closeLater(RedisServer.start()).uri());
        LockClient quorum = closeLater(Redlock.builder().nodes(nodes).build());
        assertThatThrownBy(() -> on(quorum)).hasMessageContaining("LockClient.connect(uri)");
    }

    @Test
    void badInputNamesItsCause() {
        LockClient locks = client(uri());
        GuardedCache<String> cache = on(locks).build();
        assertThatThrownBy(() -> cache.get(null, NEVER)).hasMessage("key must not be null");
        assertThatThrownBy(() -> cache.put("k", null)).hasMessage("value must not be null");
        assertThatThrownBy(() -> cache.invalidate("k".repeat(4097))).hasMessageContaining("limit is 4096");
        assertThatThrownBy(() -> cache.get("a\ud800", NEVER)).hasMessageContaining("surrogate");
        assertThatThrownBy(() -> cache.put("k", "x".repeat((16 << 20) + 1))).hasMessageContaining("too large");
        assertThatThrownBy(() -> cache.get("k")).hasMessageContaining("has no loader");
        assertThatThrownBy(cache::filter).hasMessageContaining("bloomFilter");
        assertThatThrownBy(() -> on(locks).ttl(Duration.ZERO)).hasMessageContaining("ttl");
        assertThatThrownBy(() -> on(locks).ttlJitter(10)).hasMessageContaining("ttlJitter");
        assertThatThrownBy(() -> on(locks).bloomFilter(100, 1)).hasMessageContaining("0.01 for 1%");
        assertThatThrownBy(() -> on(locks).bloomFilter(Long.MAX_VALUE, 0.01)).hasMessageContaining("limit");
        assertThatThrownBy(() -> on(locks).refreshAhead(Duration.ofHours(1)).build())
                .hasMessageContaining("less than the ttl");
    }
}
