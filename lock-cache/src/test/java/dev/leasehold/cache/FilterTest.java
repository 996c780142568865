package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.leasehold.LockClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FilterTest extends SharedServerTestBase {
    private GuardedCache<String> filtered() {
        return builder().bloomFilter(1000, 1e-6).build();
    }

    @Test
    void meetsItsErrorRateWithNoFalseNegative() throws Exception {
        KeyFilter filter = builder().bloomFilter(10_000, 0.05).build().filter();
        List<String> keys = keys(30_000);
        filter.rebuild(keys.subList(0, 8000)::forEach);
        filter.addAll(keys.subList(8000, 10_000));
        assertThat(filter.retainAdmitted(keys.subList(0, 10_000))).hasSize(10_000);
        assertThat(filter.retainAdmitted(keys.subList(10_000, 30_000))).hasSizeBetween(800, 1200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"DEL", "SET", "RPUSH"})
    void aLostFilterAdmitsEveryKeyUntilItIsRebuilt(String damage) throws Exception {
        GuardedCache<String> cache = filtered();
        assertThat(cache.filter().mightContain("before the first build")).isTrue();
        cache.filter().rebuild(keys(10)::forEach);
        String key = "lock:~lh:cache-filter:" + name;
        assertThat(REDIS.command("DEL", key)).isEqualTo(1L);
        REDIS.command(damage, key, "junk");
        cache.filter().add("added to no filter");
        assertThat(cache.get("7", counted("row"))).contains("row");
        assertThat(cache.filter().mightContain("unknown")).isTrue();
        cache.filter().rebuild(keys(10)::forEach);
        assertThat(cache.get("unknown", NEVER)).isEmpty();
    }

    @Test
    void keysAddedDuringARebuildOfAnotherSizeSurviveIt() throws Exception {
        GuardedCache<String> user = filtered();
        user.filter().rebuild(keys -> keys.accept("deleted"));
        builder().bloomFilter(50_000, 1e-4).build().filter().rebuild(keys -> {
            keys.accept("listed");
            user.filter().add("added");
            user.put("put", "row");
            assertThat(user.filter().retainAdmitted(List.of("deleted", "added", "listed")))
                    .containsExactly("deleted", "added");
        });
        assertThat(user.filter().retainAdmitted(List.of("deleted", "added", "put", "listed")))
                .containsExactly("added", "put", "listed");
    }

    @Test
    void aWriteThatIsFlushedAfterARebuildByACacheWithNoFilterIsAdmitted() throws Exception {
        LockClient accepting = client(uri());
        GuardedCache<String> cache = on(accepting).bloomFilter(1000, 1e-6).build();
        try (WriteBehind<String> writes = WriteBehind.builder(accepting, cache, Codec.utf8())
                .start(changes -> {
                    throw new IOException("the database is away");
                })) {
            writes.put("new", "row");
        }
        cache.filter().rebuild(keys -> {});

        LockClient flushing = client(uri());
        try (WriteBehind<String> writes = WriteBehind.builder(
                        flushing, on(flushing).build(), Codec.utf8())
                .start(changes -> {})) {
            until(() -> writes.pending() == 0);
        }
        assertThat(cache.get("new", counted("row"))).contains("row");
    }

    @Test
    void aRebuildAdmitsTheKeyOfAWriteThatHasNotCommitted() throws Exception {
        KeyFilter filter = filtered().filter();
        filtered().write("new", "row", lease -> {
            filter.rebuild(keys -> {});
            // The writer could commit and die here.
            assertThat(filter.retainAdmitted(List.of("new", "unknown"))).containsExactly("new");
        });
    }

    @Test
    void aRebuildAdmitsTheKeyOfAWriteThatHasLostItsLockButNotOfOneThatHasEnded() throws Exception {
        LockClient admin = client(uri());
        KeyFilter filter = filtered().filter();
        GuardedCache<String> writer = filtered();
        List<String> admitted = new ArrayList<>();
        writer.write("deleted since", "row", lease -> {});

        Throwable unused = catchThrowable(() -> writer.write("new", "row", lease -> {
            admin.forceRelease(lease.name());
            filter.rebuild(keys -> {});
            // The writer could commit and die here.
            admitted.addAll(filter.retainAdmitted(List.of("new", "deleted since")));
        }));

        assertThat(admitted).containsExactly("new");
        assertThat(REDIS.command("EXISTS", "lock:~lh:cache-filter-writes:" + name))
                .isEqualTo(0L);
    }

    @Test
    void aRebuildThatFailsLeavesTheOldFilter() throws Exception {
        KeyFilter filter = filtered().filter();
        String next = "lock:~lh:cache-filter-next:" + name;
        filter.rebuild(keys -> keys.accept("old"));
        assertThatThrownBy(() -> filter.rebuild(keys -> {
                    throw new IOException();
                }))
                .isInstanceOf(IOException.class);
        until(() -> REDIS.command("EXISTS", next).equals(0L));
        assertThatThrownBy(() -> filter.rebuild(keys -> REDIS.command("DEL", next)))
                .hasMessageContaining("run it again");
        assertThat(filter.retainAdmitted(List.of("old", "unknown"))).containsExactly("old");
    }
}
