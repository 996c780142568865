package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.LockUnavailableException;
import dev.leasehold.testkit.FaultProxy;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class WriteThroughTest extends SharedServerTestBase {
    @Test
    void writesOfOneKeyRunInTurnAndTheCacheEndsWithTheLast() throws Exception {
        List<GuardedCache<String>> caches = List.of(builder().build(), builder().build());
        AtomicReference<String> row = new AtomicReference<>("");
        AtomicInteger writing = new AtomicInteger();
        for (int round = 0; round < 10; round++) {
            List<Future<Boolean>> calls = new ArrayList<>();
            for (int i = 0; i < 8; i++) {
                GuardedCache<String> cache = caches.get(i % 2);
                String value = round + "/" + i;
                calls.add(async(() -> {
                    cache.write("k", value, lease -> {
                        assertThat(writing.incrementAndGet()).isEqualTo(1);
                        row.set(value);
                        Thread.sleep(1);
                        writing.decrementAndGet();
                    });
                    return true;
                }));
            }
            for (Future<Boolean> call : calls) {
                result(call);
            }
            assertThat(caches.get(0).getIfPresent("k")).contains(row.get());
        }
    }

    @Test
    void theOldValueIsServedDuringTheWriteButWouldNotOutliveACrash() throws Exception {
        GuardedCache<String> cache = builder().ttl(Duration.ofHours(1)).build();
        cache.put("k", "old");
        cache.write("k", "new", lease -> {
            assertThat(cache.get("k", NEVER)).contains("old");
            assertThat(millisLeft("k")).isBetween(1L, 10_000L);
        });
        assertThat(cache.get("k", NEVER)).contains("new");
        assertThat(millisLeft("k")).isGreaterThan(3_000_000);
    }

    @Test
    void aWriterMayReadItsKeyWhenThatIsNotCached() throws Exception {
        GuardedCache<String> cache = builder().localCache(10).build();
        cache.write("k", "new", lease -> {
            assertThat(cache.get("k", counted("uncommitted"))).contains("uncommitted");
            assertThat(cache.getIfPresent("k")).isEmpty();
        });
        assertThat(cache.get("k", NEVER)).contains("new");
    }

    @Test
    void theFilterKnowsANewRowBeforeItIsCommitted() throws Exception {
        GuardedCache<String> cache = builder().bloomFilter(100, 1e-6).build();
        cache.filter().rebuild(keys -> {});
        cache.write(
                "k",
                "new",
                lease -> assertThat(cache.filter().mightContain("k")).isTrue());
    }

    @Test
    void aFailedWriteInvalidates() {
        GuardedCache<String> cache = builder().build();
        cache.put("k", "old");
        IOException failure = new IOException("the commit's reply was lost");
        assertThatThrownBy(() -> cache.write("k", "new", lease -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(millisLeft("k")).isEqualTo(-2);
    }

    @Test
    void aValueLoadedDuringTheWriteDoesNotSurviveIt() throws Exception {
        GuardedCache<String> cache = builder().build();
        GuardedCache<String> other = builder().build();
        cache.write("k", "new", lease -> {
            other.invalidate("k");
            other.get("k", counted("before the commit"));
        });
        assertThat(other.getIfPresent("k")).isEmpty();
    }

    @Test
    void aWriteWithoutRedisNeverReachesTheDatabase() {
        FaultProxy proxy = closeLater(FaultProxy.to(REDIS));
        GuardedCache<String> cache =
                on(client(proxy.uri())).maxWait(Duration.ofMillis(100)).build();
        proxy.refuse();
        assertThatThrownBy(() -> cache.write("k", "new", lease -> loads.incrementAndGet()))
                .isInstanceOf(LockUnavailableException.class);
        assertThat(loads).hasValue(0);
    }
}
