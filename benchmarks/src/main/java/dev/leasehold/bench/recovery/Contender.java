package dev.leasehold.bench.recovery;

import dev.leasehold.LockClient;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** One client of a lock library, with its defaults. {@code tryLock} throws if Redis cannot say. */
record Contender(Function<String, Optional<Held>> tryLock, Runnable closer) {
    /** {@code release} throws if the lock was lost. */
    record Held(BooleanSupplier seemsValid, Runnable release) {}

    static Contender leasehold(Deployment redis) {
        return of(LockClient.connect(redis.uri()));
    }

    static Contender ofCrowd(Deployment redis) {
        return of(new Crowd(redis).build());
    }

    private static Contender of(LockClient client) {
        return new Contender(
                name -> client.tryAcquire(name).map(lease -> new Held(lease::isValid, lease::close)), client::close);
    }

    static Contender redisson(Deployment redis) {
        Config config = new Config();
        String[] uris =
                redis.addresses().stream().map(address -> "redis://" + address).toArray(String[]::new);
        switch (redis.kind()) {
            case ONE_ADDRESS -> config.useSingleServer().setAddress(uris[0]);
            case SENTINEL ->
                config.useSentinelServers().setMasterName(redis.masterName()).addSentinelAddress(uris);
            case CLUSTER -> config.useClusterServers().addNodeAddress(uris);
        }
        RedissonClient client = Redisson.create(config);
        return ofLocks(client::getLock, client::shutdown);
    }

    static Contender spring(Deployment redis) {
        LettuceConnectionFactory connections = new LettuceConnectionFactory(
                switch (redis.kind()) {
                    case ONE_ADDRESS -> LettuceConnectionFactory.createRedisConfiguration(redis.uri());
                    case SENTINEL -> new RedisSentinelConfiguration(redis.masterName(), Set.copyOf(redis.addresses()));
                    case CLUSTER -> new RedisClusterConfiguration(redis.addresses());
                });
        connections.afterPropertiesSet();
        RedisLockRegistry registry = new RedisLockRegistry(connections, "recovery");
        return ofLocks(registry::obtain, () -> {
            registry.destroy();
            connections.destroy();
        });
    }

    /** A holder of one of these is told nothing before it unlocks. */
    private static Contender ofLocks(Function<String, Lock> locks, Runnable closer) {
        return new Contender(
                name -> Optional.of(locks.apply(name))
                        .filter(Lock::tryLock)
                        .map(lock -> new Held(() -> true, lock::unlock)),
                closer);
    }
}
