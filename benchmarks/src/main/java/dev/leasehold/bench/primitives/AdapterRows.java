package dev.leasehold.bench.primitives;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Peers;
import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Topology;
import dev.leasehold.bench.primitives.PrimitiveRows.Primitive;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.JsonCodec;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.TypedQueue;
import dev.leasehold.spring.DistributedLock;
import dev.leasehold.spring.LeaseLockProvider;
import dev.leasehold.spring.LeaseLockRegistry;
import dev.leasehold.spring.autoconfigure.LeaseholdAutoConfiguration;
import dev.leasehold.spring.autoconfigure.LeaseholdCacheAutoConfiguration;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Stream;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.redis.jedis4.JedisLockProvider;
import org.redisson.api.RLockReactive;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import reactor.core.publisher.Mono;
import redis.clients.jedis.UnifiedJedis;

/**
 * Leasehold behind other libraries' interfaces, beside what users would otherwise put there, in the shapes of {@link
 * PrimitiveRows}. Where the peer sends one bare command for each step, the goal is to match it.
 */
public final class AdapterRows {
    private AdapterRows() {}

    public static List<Row> rows() {
        return Stream.of(
                        new Primitive(
                                "shedlock",
                                "ShedLock's provider: lock a free job, unlock",
                                AdapterRows::ourProvider,
                                "shedlock",
                                AdapterRows::jedisProvider,
                                1,
                                1),
                        new Primitive(
                                "registry",
                                "Spring Integration's lock registry",
                                AdapterRows::ourRegistry,
                                "spring-spin",
                                AdapterRows::springRegistry,
                                2,
                                2),
                        new Primitive(
                                "reactive",
                                "a locked method that returns a Mono",
                                AdapterRows::ourMono,
                                AdapterRows::redissonMono),
                        cacheRow("cache-hit", "@Cacheable, a hit", AdapterRows::hit),
                        cacheRow("cache-miss", "@Cacheable, a miss, then @CacheEvict", AdapterRows::missAndEvict),
                        new Primitive(
                                "typed-queue",
                                "schedule a due object, until it is handled",
                                AdapterRows::ourQueue,
                                AdapterRows::redissonQueue))
                .map(each -> each.row(Topology.STANDALONE, "adapter-", ""))
                .toList();
    }

    record Order(String id, String customer, long cents) implements Serializable {
        static Order of(String id) {
            return new Order(id, "customer of " + id, 799);
        }
    }

    @EnableCaching
    static class Orders {
        @Cacheable("orders")
        public Order find(String id) {
            return Order.of(id);
        }

        @CacheEvict("orders")
        public void forget(String id) {}
    }

    static class Shipping {
        @DistributedLock(key = "#name", waitFor = "30s")
        public Mono<Void> ship(String name, Runnable section) {
            return Mono.fromRunnable(section);
        }
    }

    private static Party ourProvider(Endpoints endpoints, Arena arena) {
        return OurParties.party(endpoints, client -> lockAndUnlock(new LeaseLockProvider(client, "job:"), arena));
    }

    private static Party jedisProvider(Endpoints endpoints, Arena arena) {
        UnifiedJedis jedis = Peers.jedis(endpoints);
        return new Party(lockAndUnlock(new JedisLockProvider(jedis, "default"), arena), jedis::close);
    }

    private static Party.Cycle lockAndUnlock(LockProvider provider, Arena arena) {
        return (turn, contended) -> provider.lock(new LockConfiguration(
                        Instant.now(), arena.name + arena.unique(), Duration.ofMinutes(5), Duration.ZERO))
                .orElseThrow()
                .unlock();
    }

    private static Party ourRegistry(Endpoints endpoints, Arena arena) {
        return OurParties.party(endpoints, client -> {
            LeaseLockRegistry registry = new LeaseLockRegistry(client, "registry:");
            return (turn, contended) -> PeerParties.hold(registry.obtain(arena.name), arena::exclusive);
        });
    }

    private static Party springRegistry(Endpoints endpoints, Arena arena) {
        LettuceConnectionFactory connections = Peers.lettuce(endpoints);
        RedisLockRegistry registry = new RedisLockRegistry(connections, "registry");
        return new Party((turn, contended) -> PeerParties.hold(registry.obtain(arena.name), arena::exclusive), () -> {
            registry.destroy();
            connections.destroy();
        });
    }

    private static Party ourMono(Endpoints endpoints, Arena arena) {
        AnnotationConfigApplicationContext context = starter(endpoints, Shipping.class);
        Shipping shipping = context.getBean(Shipping.class);
        return new Party(
                (turn, contended) -> shipping.ship(arena.name, arena::exclusive).block(Arena.WAIT), context::close);
    }

    private static Party redissonMono(Endpoints endpoints, Arena arena) {
        return PeerParties.redisson(endpoints, client -> {
            RLockReactive lock = client.reactive().getLock(arena.name);
            return (turn, contended) -> {
                long owner = Long.parseLong(arena.unique());
                Mono.usingWhen(
                                lock.lock(owner).thenReturn(owner),
                                held -> Mono.fromRunnable(arena::exclusive),
                                lock::unlock)
                        .block(Arena.WAIT);
            };
        });
    }

    private static Primitive cacheRow(String id, String title, BiFunction<Orders, Arena, Party.Cycle> use) {
        PrimitiveRows.Library ours = (endpoints, arena) -> {
            var context = starter(endpoints, Orders.class, LeaseholdCacheAutoConfiguration.class);
            return new Party(use.apply(context.getBean(Orders.class), arena), context::close);
        };
        PrimitiveRows.Library peer = (endpoints, arena) -> {
            var context = springCache(endpoints);
            return new Party(use.apply(context.getBean(Orders.class), arena), context::close);
        };
        return new Primitive(id, title, ours, "spring-cache", peer, 1, 1);
    }

    private static Party.Cycle hit(Orders orders, Arena arena) {
        return (turn, contended) -> find(orders, arena.name + turn % 100);
    }

    private static Party.Cycle missAndEvict(Orders orders, Arena arena) {
        return (turn, contended) -> {
            String id = arena.name + arena.unique();
            find(orders, id);
            orders.forget(id);
        };
    }

    private static void find(Orders orders, String id) {
        if (!orders.find(id).id().equals(id)) {
            throw new IllegalStateException("The cache returned another key's value for " + id);
        }
    }

    private static Party ourQueue(Endpoints endpoints, Arena arena) {
        Codec<Order> json = JsonCodec.of(Order.class);
        return OurParties.party(endpoints, client -> {
            TypedQueue<Order> orders = DelayQueue.of(client, arena.name).typed(json::encode, json::decode);
            orders.queue()
                    .consumer()
                    .concurrency(PrimitiveRows.CALLERS_PER_CLIENT)
                    .start(orders.decoding((order, task) -> arena.handled(order.id())));
            return (turn, contended) -> arena.roundTrip(id -> orders.schedule(Order.of(id), Duration.ZERO));
        });
    }

    /** With Redisson's default codec. */
    private static Party redissonQueue(Endpoints endpoints, Arena arena) {
        return PeerParties.redisson(endpoints, client -> {
            Consumer<Order> send = PeerParties.delayed(
                    client, client.<Order>getBlockingQueue(arena.name), order -> arena.handled(order.id()));
            return (turn, contended) -> arena.roundTrip(id -> send.accept(Order.of(id)));
        });
    }

    private static AnnotationConfigApplicationContext starter(Endpoints endpoints, Class<?>... beans) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        Map<String, Object> settings = Map.of(
                "leasehold.url", endpoints.uri(),
                "leasehold.cache.enabled", true,
                "leasehold.cache.trusted-packages", Order.class.getPackageName());
        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("benchmark", settings));
        context.register(LeaseholdAutoConfiguration.class);
        context.register(beans);
        context.refresh();
        return context;
    }

    /** Spring Data's manager with the starter's ttl. Its writes are awaited, as ours are. */
    private static AnnotationConfigApplicationContext springCache(Endpoints endpoints) {
        LettuceConnectionFactory connections = Peers.lettuce(endpoints);
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.registerBean(LettuceConnectionFactory.class, () -> connections);
        context.registerBean(
                CacheManager.class,
                () -> RedisCacheManager.builder(
                                RedisCacheWriter.create(connections, writer -> writer.immediateWrites()))
                        .cacheDefaults(
                                RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofMinutes(10)))
                        .build());
        context.register(Orders.class);
        context.refresh();
        return context;
    }
}
