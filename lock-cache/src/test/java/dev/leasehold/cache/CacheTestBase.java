package dev.leasehold.cache;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.leasehold.LockClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;

/** Clients, threads and a cache name that last for one test. */
abstract class CacheTestBase {
    static final Duration LONG = Duration.ofSeconds(20);
    static final Loader<String> NEVER = key -> {
        throw new AssertionError("Loaded " + key);
    };

    private static final AtomicInteger NAMES = new AtomicInteger();

    final String name = "c" + NAMES.incrementAndGet();
    final AtomicInteger loads = new AtomicInteger();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<AutoCloseable> open = new CopyOnWriteArrayList<>();

    abstract String uri();

    @AfterEach
    final void closeAll() throws Exception {
        threads.shutdownNow();
        for (int i = open.size() - 1; i >= 0; i--) {
            open.get(i).close();
        }
    }

    final <T extends AutoCloseable> T closeLater(T resource) {
        open.add(resource);
        return resource;
    }

    /** Patient, so that a busy build machine does not pass for a Redis that is down. */
    final LockClient client(String uri) {
        return closeLater(LockClient.builder()
                .uri(uri)
                .commandTimeout(Duration.ofSeconds(5))
                .build());
    }

    final GuardedCacheBuilder<String> on(LockClient client) {
        return GuardedCache.builder(client, name, Codec.utf8());
    }

    /** A cache on a client of its own, as in another process. */
    final GuardedCacheBuilder<String> builder() {
        return on(client(uri()));
    }

    final Loader<String> counted(String value) {
        return key -> {
            loads.incrementAndGet();
            return Optional.ofNullable(value);
        };
    }

    final Map<String, String> countedBulk(Set<String> keys) {
        loads.addAndGet(keys.size());
        return keys.stream().collect(Collectors.toMap(key -> key, key -> "v" + key));
    }

    final <T> Future<T> async(Callable<T> task) {
        return threads.submit(task);
    }

    /** Starts the calls, and returns once each has ended or its thread has stayed parked for a while. */
    final <T> List<Future<T>> blocked(int count, IntFunction<T> call) {
        Map<Integer, Thread> callers = new ConcurrentHashMap<>();
        List<Future<T>> calls = IntStream.range(0, count)
                .mapToObj(i -> async(() -> {
                    callers.put(i, Thread.currentThread());
                    return call.apply(i);
                }))
                .toList();
        await().pollInterval(Duration.ofMillis(5))
                .during(Duration.ofMillis(60))
                .atMost(LONG)
                .until(() -> callers.size() == count
                        && callers.values().stream().allMatch(thread -> thread.getState() != Thread.State.RUNNABLE));
        return calls;
    }

    static void until(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(LONG)
                .until(condition);
    }

    static <T> T result(Future<T> call) throws Exception {
        return call.get(LONG.toSeconds(), SECONDS);
    }

    static CacheLoadException failure(Future<?> call) {
        Throwable thrown = catchThrowable(() -> result(call));
        assertThat(thrown).hasCauseInstanceOf(CacheLoadException.class);
        return (CacheLoadException) thrown.getCause();
    }

    static List<String> keys(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }

    /** A loader that waits until it is opened. */
    final class Gate implements Loader<String> {
        private final CountDownLatch entered = new CountDownLatch(1);
        private final CountDownLatch opened = new CountDownLatch(1);
        private final Loader<String> then;

        Gate(String value) {
            this(key -> Optional.ofNullable(value));
        }

        Gate(Loader<String> then) {
            this.then = then;
        }

        @Override
        public Optional<String> load(String key) throws Exception {
            loads.incrementAndGet();
            entered.countDown();
            opened.await();
            return then.load(key);
        }

        /** Starts a get, and returns once it is inside this loader. */
        Future<Optional<String>> enter(GuardedCache<String> cache, String key) throws InterruptedException {
            Future<Optional<String>> call = async(() -> cache.get(key, this));
            awaitEntry();
            return call;
        }

        void awaitEntry() throws InterruptedException {
            assertThat(entered.await(LONG.toSeconds(), SECONDS)).isTrue();
        }

        void open() {
            opened.countDown();
        }
    }
}
