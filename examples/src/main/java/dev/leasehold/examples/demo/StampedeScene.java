package dev.leasehold.examples.demo;

import dev.leasehold.LockClient;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import dev.leasehold.cache.Loader;
import dev.leasehold.examples.support.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Many callers in several clients ask at once for a key that is not cached. */
final class StampedeScene implements Scene {
    private static final int CLIENTS = 4;
    private static final int CALLERS = 200;
    private static final Duration QUERY_TIME = Duration.ofMillis(200);

    private final AtomicInteger queries = new AtomicInteger();

    @Override
    public void play(Stage stage) throws SQLException, InterruptedException {
        stage.announce(CALLERS + " callers in " + CLIENTS + " clients ask for a sales report that is not cached");
        Loader<String> report = key -> slowReport(stage.orders().db());
        List<LockClient> clients = new ArrayList<>();
        try {
            List<GuardedCache<String>> caches = new ArrayList<>();
            for (int i = 0; i < CLIENTS; i++) {
                clients.add(stage.settings().locks().build());
                caches.add(GuardedCache.builder(clients.get(i), "report", Codec.utf8())
                        .ttl(Duration.ofMinutes(1))
                        .build());
            }

            int unguarded = stampede(caller -> () -> {
                GuardedCache<String> cache = caches.get(caller % CLIENTS);
                Optional<String> value = cache.getIfPresent("by-hand");
                if (value.isEmpty()) {
                    value = report.load("by-hand");
                    cache.put("by-hand", value.orElseThrow());
                }
                return value;
            });
            stage.tell("database loads with a plain check, load and put: " + unguarded);

            int guarded = stampede(caller -> () -> caches.get(caller % CLIENTS).get("guarded", report));
            stage.tell("database loads with GuardedCache.get: " + guarded);
            if (guarded != 1) {
                throw new IllegalStateException("The guarded cache loaded " + guarded + " times");
            }
        } finally {
            clients.forEach(LockClient::close);
        }
    }

    private Optional<String> slowReport(Connection db) throws SQLException, InterruptedException {
        queries.incrementAndGet();
        Thread.sleep(QUERY_TIME.toMillis());
        return Optional.of(Sql.number(db, "SELECT COUNT(*) FROM shipments") + " shipments");
    }

    /** Returns how many queries the callers caused. */
    private int stampede(IntFunction<Callable<Optional<String>>> callers) throws InterruptedException {
        queries.set(0);
        CyclicBarrier together = new CyclicBarrier(CALLERS);
        ExecutorService threads = Executors.newFixedThreadPool(CALLERS);
        try {
            List<Callable<String>> calls = IntStream.range(0, CALLERS)
                    .<Callable<String>>mapToObj(caller -> () -> {
                        together.await();
                        return callers.apply(caller).call().orElseThrow();
                    })
                    .toList();
            for (Future<String> call : threads.invokeAll(calls)) {
                call.get();
            }
        } catch (ExecutionException e) {
            throw new IllegalStateException("A caller got no report", e.getCause());
        } finally {
            threads.shutdownNow();
        }
        return queries.get();
    }
}
