package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.testkit.FaultProxy;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A put takes one round trip, unless it might be a late copy. */
class PutTest extends SharedServerTestBase {
    private final FaultProxy proxy = closeLater(FaultProxy.to(REDIS));
    private final GuardedCache<String> other = builder().build();
    private final GuardedCache<String> cache = on(client(proxy.uri())).build();

    @Test
    void aPutIsStoredByItsFirstRequest() throws Exception {
        other.put("k", "first");
        cache.put("k", "second");
        cache.invalidate("k");

        FaultProxy.Fault unanswered = proxy.holdReplies(redisKey("k"));
        Future<Boolean> put = startPut("third");
        until(() -> millisLeft("k") > 0);

        assertThat(other.getIfPresent("k")).contains("third");
        assertThat(millisLeft("k")).isBetween(20_000L, 30_000L);
        unanswered.release();
        result(put);
    }

    @ParameterizedTest
    @ValueSource(strings = {"invalidate", "put", "write", "clear", "evict"})
    void aPutThatAChangeMayHaveOvertakenIsStoredOnlyForACallerThatStillWaits(String change) throws Exception {
        other.put("k", "first");
        cache.put("k", "second");
        switch (change) {
            case "invalidate" -> other.invalidate("k");
            case "put" -> other.put("k", "other");
            case "write" -> other.write("k", "other", lease -> {});
            case "clear" -> other.clear();
            default -> REDIS.command("DEL", "lock:~lh:cache-generation:" + name);
        }
        REDIS.command("DEL", redisKey("k"));

        FaultProxy.Fault unanswered = proxy.holdReplies(redisKey("k"));
        Future<Boolean> put = startPut("third");
        until(() -> millisLeft("k") > 0);

        assertThat(REDIS.command("GET", redisKey("k")).toString()).doesNotContain("third");
        unanswered.release();
        result(put);
        assertThat(other.getIfPresent("k")).contains("third");
    }

    @Test
    void aValuePutDuringAWriteLastsNoLongerThanTheWriteWould() throws Exception {
        other.write("k", "written", lease -> {
            // The second put knows of every change so far.
            cache.put("k", "first");
            cache.put("k", "second");
            assertThat(millisLeft("k")).isBetween(1L, 10_001L);
        });

        assertThat(cache.getIfPresent("k")).isNotEqualTo(Optional.of("second"));
    }

    private Future<Boolean> startPut(String value) {
        return async(() -> {
            cache.put("k", value, Duration.ofSeconds(30));
            return true;
        });
    }
}
