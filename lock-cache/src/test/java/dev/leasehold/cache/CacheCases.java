package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the cache does on every topology. */
abstract class CacheCases extends CacheTestBase {
    @Test
    void loadsPutsAndInvalidatesAcrossClients() {
        GuardedCache<String> one = builder().build();
        GuardedCache<String> two = builder().build();
        for (String key : List.of("456", "", "{a}", "}{", "a b\n:c", "é😀", "k".repeat(4096))) {
            assertThat(one.getIfPresent(key)).isEmpty();
            assertThat(one.get(key, counted("first"))).contains("first");
            assertThat(two.get(key, NEVER)).contains("first");
            two.put(key, "second");
            assertThat(one.getIfPresent(key)).contains("second");
            one.invalidate(key);
            assertThat(two.get(key, counted("third"))).contains("third");
        }
        assertThat(loads).hasValue(14);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void callersInSeveralClientsShareOneLoadOfARowOrOfItsAbsence(boolean exists) throws Exception {
        List<GuardedCache<String>> caches = List.of(builder().build(), builder().build());
        String value = exists ? "row" : null;
        Gate gate = new Gate(value);
        List<Future<Optional<String>>> calls =
                blocked(16, i -> caches.get(i % 2).get("k", gate));
        gate.open();
        for (Future<Optional<String>> call : calls) {
            assertThat(result(call)).isEqualTo(Optional.ofNullable(value));
        }
        assertThat(caches.get(0).get("k", NEVER)).isEqualTo(Optional.ofNullable(value));
        assertThat(loads).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"invalidate", "put", "write", "clear"})
    void aChangeWinsOverALoadInFlight(String change) throws Exception {
        GuardedCache<String> cache = builder().localCache(10).build();
        GuardedCache<String> other = builder().build();
        for (GuardedCache<String> changer : List.of(cache, other)) {
            String key = changer == cache ? "here" : "elsewhere";
            Gate gate = new Gate("old");
            Future<Optional<String>> slow = gate.enter(cache, key);
            switch (change) {
                case "invalidate" -> changer.invalidate(key);
                case "put" -> changer.put(key, "new");
                case "write" -> changer.write(key, "new", lease -> {});
                default -> changer.clear();
            }
            assertThat(cache.get(key, counted("new"))).contains("new");
            gate.open();
            assertThat(result(slow)).contains("old");
            assertThat(cache.get(key, NEVER)).contains("new");
            assertThat(other.get(key, NEVER)).contains("new");
        }
    }

    @Test
    void aLoadThatEndsAfterAClearIsNotServed() throws Exception {
        GuardedCache<String> cache = builder().localCache(10).build();
        GuardedCache<String> neighbour =
                GuardedCache.builder(client(uri()), name + ":x", Codec.utf8()).build();
        neighbour.put("k", "kept");
        cache.getAll(keys(200), this::countedBulk);
        Gate gate = new Gate("old");
        Future<Optional<String>> slow = gate.enter(cache, "x:k");
        cache.clear();
        gate.open();
        result(slow);
        assertThat(cache.getIfPresent("x:k")).isEmpty();
        assertThat(cache.getAll(keys(200), keys -> Map.of())).isEmpty();
        assertThat(neighbour.getIfPresent("k")).contains("kept");
    }

    @Test
    void localLevelsFollowChangesInOtherClients() {
        GuardedCache<String> reader = builder().localCache(100).build();
        GuardedCache<String> writer = builder().build();
        List<Consumer<String>> changes =
                List.of(writer::invalidate, key -> writer.put(key, "new"), key -> writer.clear());
        for (int i = 0; i < 12; i++) {
            String key = "k" + i;
            long hits = reader.stats().localHits();
            until(() -> reader.get(key, counted("old")).isPresent()
                    && reader.stats().localHits() > hits);
            changes.get(i % 3).accept(key);
            until(() -> reader.get(key, counted("new")).equals(Optional.of("new")));
        }
    }

    @Test
    void overlappingBulkCallsLoadEachKeyOnce() throws Exception {
        List<String> forwards = keys(1500);
        List<String> backwards = new ArrayList<>(forwards);
        Collections.reverse(backwards);
        GuardedCache<String> one = builder().build();
        GuardedCache<String> two = builder().build();
        Future<Map<String, String>> other = async(() -> two.getAll(backwards, this::countedBulk));
        Map<String, String> values = one.getAll(forwards, this::countedBulk);
        assertThat(List.copyOf(values.keySet())).isEqualTo(forwards);
        assertThat(values).containsEntry("7", "v7").isEqualTo(result(other));
        assertThat(loads).hasValue(1500);
    }

    @Test
    void theFilterKeepsUnknownKeysFromTheLoader() throws Exception {
        GuardedCache<String> cache = builder().bloomFilter(100, 1e-6).build();
        cache.filter().rebuild(keys(100)::forEach);
        assertThat(cache.get("unknown", NEVER)).isEmpty();
        assertThat(cache.get("7", counted("row"))).contains("row");
        cache.invalidate("inserted");
        assertThat(cache.get("inserted", counted("row"))).contains("row");
        assertThat(cache.stats().filtered()).isEqualTo(1);
    }
}
