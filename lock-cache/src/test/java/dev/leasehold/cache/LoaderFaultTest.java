package dev.leasehold.cache;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.leasehold.LockClient;
import dev.leasehold.cache.CacheLoadException.Reason;
import dev.leasehold.testkit.JavaProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Loaders that fail, hang, are interrupted or die. */
class LoaderFaultTest extends SharedServerTestBase {
    private static final Loader<String> FAILS = key -> {
        throw new IOException("database is down");
    };

    @Test
    void aFailureReachesEveryWaiterAndIsNotCached() {
        List<GuardedCache<String>> caches = List.of(builder().build(), builder().build());
        Gate gate = new Gate(FAILS);
        List<Future<Optional<String>>> calls =
                blocked(16, i -> caches.get(i % 2).get("k", gate));
        gate.open();
        for (Future<Optional<String>> call : calls) {
            assertThat(failure(call)).hasCauseInstanceOf(IOException.class).hasMessageContaining("database is down");
        }
        assertThat(loads).hasValue(2);
        assertThat(millisLeft("k")).isEqualTo(-2);
        assertThat(caches.get(0).get("k", counted("row"))).contains("row");
    }

    @Test
    void anErrorANullAndAnUnencodableValueFreeTheKey() {
        GuardedCache<String> cache = builder().build();
        List<Loader<String>> loaders = List.of(NEVER, key -> null, counted("\ud800"), counted("x".repeat(17 << 20)));
        for (Loader<String> loader : loaders) {
            assertThatThrownBy(() -> cache.get("k", loader)).isInstanceOf(CacheLoadException.class);
            assertThat(millisLeft("k")).isEqualTo(-2);
        }
        assertThat(cache.stats().loadFailures()).isEqualTo(4);
    }

    @Test
    void aSlowLoaderKeepsItsLease() throws Exception {
        LockClient locks = closeLater(
                LockClient.builder().uri(uri()).leaseTime(Duration.ofSeconds(1)).build());
        Gate gate = new Gate("slow");
        var unused = gate.enter(on(locks).build(), "k");
        GuardedCache<String> other = builder().maxWait(Duration.ofMillis(1600)).build();
        assertThat(failure(async(() -> other.get("k", NEVER))).reason()).isEqualTo(Reason.TIMED_OUT);
        assertThat(other.get("another", counted("row"))).contains("row");
        gate.open();
        assertThat(other.get("k", NEVER)).contains("slow");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anotherProcessRebuildsWithinALeaseOfAKillOrAFreeze(boolean kill) throws Exception {
        JavaProcess child = closeLater(JavaProcess.start(StuckLoader.class, uri(), name));
        child.awaitLine("loading", Duration.ofMinutes(1));
        GuardedCache<String> cache = builder().build();
        Future<Optional<String>> waiter =
                blocked(1, i -> cache.get("k", counted("new"))).get(0);
        if (kill) {
            child.kill();
        } else {
            child.freeze();
        }
        assertThat(millisLeft("k")).isLessThanOrEqualTo(StuckLoader.LEASE.toMillis());
        assertThat(waiter.get(2 * StuckLoader.LEASE.toMillis(), MILLISECONDS)).contains("new");
        if (!kill) {
            child.resume();
            child.send("go on");
            child.awaitLine("done", LONG);
            assertThat(cache.get("k", NEVER)).contains("new");
        }
    }

    @Test
    void anInterruptFailsOnlyItsOwnCaller() throws Exception {
        GuardedCache<String> cache = builder().build();
        Gate gate = new Gate("row");
        List<Thread> victims = new CopyOnWriteArrayList<>();
        Callable<Boolean> victim = () -> {
            victims.add(Thread.currentThread());
            Throwable thrown = catchThrowable(() -> cache.get("k", gate));
            return ((CacheLoadException) thrown).reason() == Reason.INTERRUPTED && Thread.interrupted();
        };
        Future<Boolean> loading = async(victim);
        gate.awaitEntry();
        Future<Boolean> waiting = async(victim);
        List<Future<Optional<String>>> others = blocked(8, i -> cache.get("k", gate));
        until(() -> victims.size() == 2);
        victims.get(1).interrupt();
        assertThat(result(waiting)).isTrue();
        victims.get(0).interrupt();
        assertThat(result(loading)).isTrue();
        gate.open();
        for (Future<Optional<String>> other : others) {
            assertThat(result(other)).contains("row");
        }
        assertThat(loads).hasValue(2);
    }

    @Test
    void anOverdueLoaderIsInterruptedAndItsFlagCleared() {
        GuardedCache<String> cache =
                builder().loadTimeout(Duration.ofMillis(100)).build();
        assertThatThrownBy(() -> cache.get("k", new Gate("never"))).hasMessageContaining("loadTimeout of 100 ms");
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void othersTakeOverFromALoaderThatIgnoresItsInterrupt() throws Exception {
        GuardedCache<String> cache =
                builder().loadTimeout(Duration.ofMillis(500)).build();
        CompletableFuture<Optional<String>> stuck = new CompletableFuture<>();
        Gate gate = new Gate(key -> stuck.join());
        gate.open();
        Future<Optional<String>> slow = gate.enter(cache, "k");
        assertThat(cache.get("k", counted("new"))).contains("new");
        stuck.complete(Optional.of("old"));
        assertThat(result(slow)).contains("old");
        assertThat(cache.get("k", NEVER)).contains("new");
    }

    @Test
    void aLoaderMayReadOtherKeysButNotItsOwn() {
        GuardedCache<String> cache = builder().maxConcurrentLoads(1).build();
        assertThat(cache.get("outer", key -> cache.get("inner", counted("row"))))
                .contains("row");
        assertThatThrownBy(() -> cache.get("k", key -> cache.get("k", NEVER))).hasMessageContaining("wait for itself");
    }

    @Test
    void aLoaderMayReadAnotherKeyOfItsBatch() {
        GuardedCache<String> cache = builder().build();
        Loader<String> path = new Loader<>() {
            @Override
            public Optional<String> load(String key) {
                return key.length() == 1
                        ? Optional.of(key)
                        : cache.get(key.substring(1), this).map(parent -> parent + "/" + key);
            }
        };
        assertThat(cache.getAll(List.of("cba", "ba", "a"), BulkLoader.of(path)))
                .isEqualTo(Map.of("a", "a", "ba", "a/ba", "cba", "a/ba/cba"));
        assertThatThrownBy(() -> cache.getAll(keys(2), keys -> cache.getAll(keys, this::countedBulk)))
                .hasMessageContaining("wait for itself");
    }

    @Test
    void aLoaderDoesNotWaitForAKeyThatFellToItsOwnCall() throws Exception {
        GuardedCache<String> cache = builder().build();
        Gate elsewhere = new Gate(FAILS);
        Future<Optional<String>> failing = elsewhere.enter(cache, "parent");
        GuardedCache<String> other = builder().build();
        Gate child = new Gate(key -> other.get("parent", counted("row")));
        Future<Map<String, String>> both = async(() -> other.getAll(
                List.of("child", "parent"),
                BulkLoader.of(key -> key.equals("child") ? child.load(key) : Optional.of("row"))));
        child.awaitEntry();
        elsewhere.open();
        failure(failing);
        until(() -> millisLeft("parent") > 0);
        child.open();
        assertThat(result(both)).isEqualTo(Map.of("child", "row", "parent", "row"));
    }

    @Test
    void aScheduleOutlivesAnError() {
        GuardedCache<String> cache = builder().build();
        AtomicInteger runs = new AtomicInteger();
        Callable<List<String>> keys = () -> {
            if (runs.incrementAndGet() == 1) {
                throw new ExceptionInInitializerError();
            }
            return keys(1);
        };
        closeLater(cache.scheduleRefresh("job", Duration.ofMillis(50), keys, this::countedBulk));
        until(() -> cache.getIfPresent("0").isPresent());
    }

    @Test
    void theBreakerOpensForManyFailingKeysButNotForOne() {
        GuardedCache<String> cache = builder().fallback(key -> "default " + key).build();
        for (int i = 0; i < 40; i++) {
            assertThat(cache.get("poison", FAILS)).contains("default poison");
        }
        assertThat(cache.get("healthy", counted("row"))).contains("row");
        keys(20).forEach(key -> cache.get(key, FAILS));
        assertThat(cache.get("next", counted("row"))).contains("default next");
        assertThat(cache.stats().rejectedLoads()).isPositive();
        assertThat(cache.get("healthy", NEVER)).contains("row");
        assertThat(millisLeft("poison")).as("the fallback is not stored").isEqualTo(-2);
    }

    @Test
    void closingTheClientEndsWaitsAndFreesTheKey() throws Exception {
        LockClient locks = client(uri());
        GuardedCache<String> cache = on(locks).localCache(10).build();
        cache.get("cached", counted("row"));
        Gate gate = new Gate("old");
        Future<Optional<String>> slow = gate.enter(cache, "k");
        Future<Optional<String>> waiter = blocked(1, i -> cache.get("k", NEVER)).get(0);
        locks.close();
        assertThatThrownBy(() -> result(waiter)).hasCauseInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> cache.get("cached", NEVER)).isInstanceOf(IllegalStateException.class);
        assertThat(millisLeft("k")).isEqualTo(-2);
        gate.open();
        assertThat(result(slow)).contains("old");
    }

    /** Loads the key until it reads a line. */
    public static final class StuckLoader {
        static final Duration LEASE = Duration.ofMillis(1500);

        public static void main(String[] args) {
            try (LockClient locks =
                    LockClient.builder().uri(args[0]).leaseTime(LEASE).build()) {
                GuardedCache.builder(locks, args[1], Codec.utf8()).build().get("k", key -> {
                    System.out.println("loading");
                    return Optional.of("old " + System.in.read());
                });
                System.out.println("done");
            }
        }
    }
}
