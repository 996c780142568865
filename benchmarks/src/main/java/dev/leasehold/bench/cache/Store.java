package dev.leasehold.bench.cache;

import com.alicp.jetcache.Cache;
import com.alicp.jetcache.CacheResult;
import dev.leasehold.LockClient;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Peers;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import io.lettuce.core.AbstractRedisClient;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.SetParams;

/**
 * One client of a cache with no loader and no local level. Each call returns when Redis has answered.
 *
 * @param get reads a value, and tells whether there was one
 * @param getAll reads values, and counts them
 */
record Store(
        BiConsumer<String, String> put,
        PutWithTtl putWithTtl,
        Predicate<String> get,
        ToLongFunction<Set<String>> getAll,
        Consumer<String> invalidate,
        Runnable closer) {

    interface PutWithTtl {
        void put(String key, String value, Duration ttl);
    }

    static Store leasehold(Endpoints endpoints) {
        LockClient locks = endpoints.connect();
        GuardedCache<String> cache = GuardedCache.builder(locks, "store", Codec.utf8())
                .ttl(Reader.TTL)
                .build();
        return new Store(
                cache::put,
                cache::put,
                key -> cache.getIfPresent(key).isPresent(),
                keys -> cache.getAll(keys, missing -> {
                            throw new IllegalStateException("Not cached: " + missing);
                        })
                        .size(),
                cache::invalidate,
                locks::close);
    }

    static Store jetCache(Endpoints endpoints) {
        AbstractRedisClient client = JetCaches.connect(endpoints);
        Cache<String, String> cache = JetCaches.remote(client);
        return new Store(
                (key, value) -> await(cache.PUT(key, value)),
                (key, value, ttl) -> await(cache.PUT(key, value, ttl.toMillis(), TimeUnit.MILLISECONDS)),
                key -> cache.get(key) != null,
                keys -> cache.getAll(keys).size(),
                key -> await(cache.REMOVE(key)),
                client::shutdown);
    }

    /** One bare command for each operation, on one server. */
    static Store plain(Endpoints endpoints) {
        UnifiedJedis jedis = Peers.jedis(endpoints);
        SetParams expiry = SetParams.setParams().px(Reader.TTL.toMillis());
        return new Store(
                (key, value) -> jedis.set(key, value, expiry),
                (key, value, ttl) -> jedis.set(key, value, SetParams.setParams().px(ttl.toMillis())),
                key -> jedis.get(key) != null,
                keys -> jedis.mget(keys.toArray(String[]::new)).stream()
                        .filter(Objects::nonNull)
                        .count(),
                jedis::del,
                jedis::close);
    }

    /** JetCache's own {@code put} returns before Redis has the value. */
    private static void await(CacheResult result) {
        if (!result.isSuccess()) {
            throw new IllegalStateException(result.getResultCode() + ": " + result.getMessage());
        }
    }
}
