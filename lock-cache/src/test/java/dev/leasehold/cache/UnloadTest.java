package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockListener;
import dev.leasehold.LockOptions;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.LeaderElection;
import dev.leasehold.coordination.LeaseSemaphore;
import dev.leasehold.coordination.MultiLock;
import dev.leasehold.coordination.RunOnce;
import dev.leasehold.redlock.Redlock;
import java.io.File;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** As in an application server: the library has its own class loader, and the thread that used it lives on. */
class UnloadTest extends SharedServerTestBase {
    @Test
    void onceItsClientsAreClosedNothingOfTheLibraryIsLeftInTheJvm() throws Exception {
        // Not JUnit's thread: when that blocks on a future, its pool starts another, which keeps the loader.
        ExecutorService thread = Executors.newSingleThreadExecutor();
        try {
            WeakReference<ClassLoader> loader =
                    thread.submit(this::runInOwnLoader).get();
            // JDK 17 keeps the last record whose methods it has linked, from any loader. This one takes that place.
            record Later(Duration part) {}
            assertThat(new Later(Duration.ZERO))
                    .isEqualTo(new Later(Duration.ZERO))
                    .hasSameHashCodeAs(new Later(Duration.ZERO))
                    .hasToString("Later[part=PT0S]");
            until(() -> {
                System.gc();
                return loader.get() == null;
            });
        } finally {
            thread.shutdownNow();
        }
    }

    private WeakReference<ClassLoader> runInOwnLoader() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        Thread caller = Thread.currentThread();
        ClassLoader original = caller.getContextClassLoader();
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            // Every thread that the application starts inherits this, which tells them from other tests' threads.
            caller.setContextClassLoader(loader);
            loader.loadClass(Application.class.getName())
                    .getMethod("run", String.class, String.class)
                    .invoke(null, uri(), name);
            List<String> threads = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread != caller && thread.getContextClassLoader() == loader)
                    .map(Thread::getName)
                    .toList();
            assertThat(threads)
                    .as("threads at the moment that close() has returned")
                    .isEmpty();
            return new WeakReference<>(loader);
        } finally {
            caller.setContextClassLoader(original);
        }
    }

    /** Uses every feature that has a thread or a thread-local, and closes nothing but the clients. */
    public static final class Application {
        private static final Duration WAIT = Duration.ofSeconds(20);

        private Application() {}

        public static void run(String uri, String name) throws Exception {
            try (LockClient locks = LockClient.builder()
                            .uri(uri)
                            .commandTimeout(Duration.ofSeconds(5))
                            .listener(new LockListener() {})
                            .build();
                    LockClient quorum = Redlock.builder()
                            .nodes(uri)
                            .keyPrefix(name)
                            .commandTimeout(Duration.ofSeconds(5))
                            .build()) {
                quorum.acquire(name, WAIT).close();
                useLocks(locks, name);
                useCache(locks, name);
            }
        }

        private static void useLocks(LockClient locks, String name) throws Exception {
            Lock lock = locks.asLock(name);
            if (lock.tryLock()) {
                lock.unlock();
            }
            locks.acquire(name, WAIT, LockOptions.fixedLease(Duration.ofMillis(200)))
                    .lost()
                    .toCompletableFuture()
                    .get();
            Lease neverClosed = locks.acquireAsync(name, WAIT).get();
            neverClosed.ensureValid();
            MultiLock.of(locks, name + "a", name + "b").acquire(WAIT).close();
            LeaseSemaphore.of(locks, name + "s", 2).acquire(WAIT).close();
            RunOnce.of(locks, name + "r", Duration.ofMillis(200)).run(lease -> {});

            CountDownLatch running = new CountDownLatch(2);
            var unusedElection = LeaderElection.join(locks, name + "e", lease -> runUntilInterrupted(running));
            DelayQueue queue = DelayQueue.of(locks, name);
            queue.schedule("task", Duration.ZERO);
            var unusedConsumer = queue.consume(task -> runUntilInterrupted(running));
            running.await();
        }

        private static void useCache(LockClient locks, String name) throws Exception {
            GuardedCache<String> cache = GuardedCache.builder(locks, name, Codec.utf8())
                    .ttl(Duration.ofSeconds(60))
                    .refreshAhead(Duration.ofMillis(59_999))
                    .ttlJitter(0)
                    .localCache(10)
                    .bloomFilter(100, 0.01)
                    .build();
            cache.put("large", "v".repeat(100_000));
            CountDownLatch loadedAndRefreshing = new CountDownLatch(2);
            while (loadedAndRefreshing.getCount() > 0) {
                cache.get("k", key -> {
                    loadedAndRefreshing.countDown();
                    return Optional.of("v");
                });
            }
            cache.warmUp(List.of("w"), keys -> Map.of("w", "v"), 2, progress -> {});
            CountDownLatch running = new CountDownLatch(2);
            var unusedSchedule = cache.scheduleRefresh("job", WAIT, () -> List.of("s"), keys -> {
                running.countDown();
                return Map.of();
            });
            WriteBehind.builder(locks, cache, Codec.utf8())
                    .flushInterval(Duration.ofMillis(10))
                    .start((changes, token) -> runUntilInterrupted(running))
                    .put("behind", "v");
            running.await();
        }

        private static void runUntilInterrupted(CountDownLatch running) {
            running.countDown();
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
        }
    }
}
