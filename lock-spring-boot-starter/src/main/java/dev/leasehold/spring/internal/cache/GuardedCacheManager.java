package dev.leasehold.spring.internal.cache;

import dev.leasehold.LockClient;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import dev.leasehold.cache.GuardedCacheBuilder;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Makes a guarded cache for each name at its first use. */
public final class GuardedCacheManager implements CacheManager, AutoCloseable {
    /** A cached method's exception is often an answer, such as "not found", and must not shut out other keys. */
    private static final CircuitBreakerConfig NEVER_OPENS =
            CircuitBreakerConfig.custom().recordException(failure -> false).build();

    private final LockClient client;
    private final boolean ownsClient;
    private final EntryFormat format;
    private final BiConsumer<String, GuardedCacheBuilder<?>> settings;
    private final Map<String, SpringCache> caches = new ConcurrentHashMap<>();
    private final List<Consumer<GuardedCache<?>>> observers = new ArrayList<>();
    private final ExecutorService futures;

    public GuardedCacheManager(
            LockClient client,
            boolean ownsClient,
            EntryFormat format,
            BiConsumer<String, GuardedCacheBuilder<?>> settings) {
        this.client = client;
        this.ownsClient = ownsClient;
        this.format = format;
        this.settings = settings;
        CustomizableThreadFactory threads = new CustomizableThreadFactory("leasehold-cacheable-");
        threads.setDaemon(true);
        // With a bound, loads that wait for other cached futures could take every thread.
        futures = Executors.newCachedThreadPool(threads);
    }

    @Override
    public Cache getCache(String name) {
        SpringCache cache = caches.get(name);
        return cache != null ? cache : create(name);
    }

    @Override
    public Collection<String> getCacheNames() {
        return List.copyOf(caches.keySet());
    }

    /** Shows the observer each cache, present and future. */
    public synchronized void observe(Consumer<GuardedCache<?>> observer) {
        observers.add(observer);
        caches.values().forEach(cache -> observer.accept(cache.store()));
    }

    @Override
    public synchronized void close() {
        futures.shutdown();
        caches.values().forEach(cache -> cache.store().close());
        if (ownsClient) {
            client.close();
        }
    }

    private synchronized Cache create(String name) {
        SpringCache cache = caches.get(name);
        if (cache == null) {
            GuardedCacheBuilder<byte[]> builder =
                    GuardedCache.builder(client, name, Codec.bytes()).loaderBreaker(NEVER_OPENS);
            settings.accept(name, builder);
            GuardedCache<byte[]> store = builder.build();
            cache = new SpringCache(store, format, futures, ValueType.ANY);
            caches.put(name, cache);
            observers.forEach(observer -> observer.accept(store));
        }
        return cache;
    }
}
