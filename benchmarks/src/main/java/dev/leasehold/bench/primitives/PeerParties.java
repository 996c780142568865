package dev.leasehold.bench.primitives;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Peers;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockingTaskExecutor;
import net.javacrumbs.shedlock.provider.redis.jedis4.JedisLockProvider;
import org.redisson.RedissonMultiLock;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RLock;
import org.redisson.api.RMap;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RedissonClient;
import org.redisson.api.map.MapWriter;
import org.redisson.api.map.WriteMode;
import org.redisson.api.options.MapOptions;
import org.redisson.client.codec.StringCodec;
import redis.clients.jedis.UnifiedJedis;

/** The nearest counterpart of each primitive in Redisson's free edition, and in ShedLock. */
final class PeerParties {
    private static final Duration LEASE = Duration.ofSeconds(10);

    /** Waiters for Redisson's read-write lock were seen to stall for a whole wait of 30 s, so they ask anew. */
    private static final Duration READ_WRITE_RETRY = Duration.ofMillis(100);

    private PeerParties() {}

    static Party readWrite(Endpoints endpoints, Arena arena) {
        return redisson(endpoints, client -> {
            ReadWriteLock lock = client.getReadWriteLock(arena.name);
            return (turn, contended) -> {
                boolean writes = Party.writes(turn);
                Lock side = writes ? lock.writeLock() : lock.readLock();
                hold(side, READ_WRITE_RETRY, writes ? arena::exclusive : arena::shared);
            };
        });
    }

    static Party downgrade(Endpoints endpoints, Arena arena) {
        return redisson(endpoints, client -> {
            ReadWriteLock lock = client.getReadWriteLock(arena.name);
            return (turn, contended) -> {
                hold(lock.writeLock(), READ_WRITE_RETRY, () -> {
                    arena.exclusive();
                    lock.readLock().lock();
                });
                arena.shared();
                lock.readLock().unlock();
            };
        });
    }

    static Party extend(Endpoints endpoints, Arena arena) {
        UnifiedJedis jedis = Peers.jedis(endpoints);
        JedisLockProvider provider = new JedisLockProvider(jedis, "default");
        return new Party(
                (turn, contended) -> provider.lock(new LockConfiguration(
                                Instant.now(), arena.name + arena.unique(), PrimitiveRows.FIXED_LEASE, Duration.ZERO))
                        .orElseThrow()
                        .extend(PrimitiveRows.FIXED_LEASE.multipliedBy(2), Duration.ZERO)
                        .orElseThrow()
                        .unlock(),
                jedis::close);
    }

    /** The plain RSemaphore has no leases: a dead holder's permit never returns. */
    static Party semaphore(Endpoints endpoints, Arena arena) {
        return redisson(endpoints, client -> {
            RPermitExpirableSemaphore semaphore = client.getPermitExpirableSemaphore(arena.name);
            semaphore.trySetPermits(Arena.PERMITS);
            return (turn, contended) -> {
                String permit = semaphore.tryAcquire(Arena.WAIT.toSeconds(), LEASE.toSeconds(), TimeUnit.SECONDS);
                Objects.requireNonNull(permit, "no permit came in time");
                arena.withPermit();
                semaphore.release(permit);
            };
        });
    }

    static Party multiLock(Endpoints endpoints, Arena arena) {
        return mutexes(endpoints, RedissonClient::getLock, locks -> (turn, contended) -> {
            RLock[] three = Party.threeNames(arena, turn).stream().map(locks).toArray(RLock[]::new);
            hold(new RedissonMultiLock(three), arena::exclusive);
        });
    }

    /** Redisson has no election. A fenced lock gives a leader and a token, though no callbacks. */
    static Party leader(Endpoints endpoints, Arena arena) {
        return mutexes(
                endpoints,
                RedissonClient::getFencedLock,
                locks -> (turn, contended) -> hold(locks.apply(arena.name), arena::exclusive));
    }

    static Party runOnce(Endpoints endpoints, Arena arena) {
        UnifiedJedis jedis = Peers.jedis(endpoints);
        LockingTaskExecutor executor = new DefaultLockingTaskExecutor(new JedisLockProvider(jedis, "default"));
        Runnable job = arena::exclusive;
        return new Party(
                (turn, contended) -> executor.executeWithLock(
                        job,
                        new LockConfiguration(
                                Instant.now(),
                                Party.job(arena, contended),
                                PrimitiveRows.MINIMUM_HOLD.multipliedBy(2),
                                PrimitiveRows.MINIMUM_HOLD)),
                jedis::close);
    }

    /** It has no acknowledgement: a task that a dying consumer has taken is lost. */
    static Party delayQueue(Endpoints endpoints, Arena arena) {
        return redisson(endpoints, client -> {
            Consumer<String> send =
                    delayed(client, client.getBlockingQueue(arena.name, StringCodec.INSTANCE), arena::handled);
            return (turn, contended) -> arena.roundTrip(send);
        });
    }

    /** Starts the consumers, and returns what schedules a due task. */
    @SuppressWarnings("deprecation") // Its successor is not in the free edition.
    static <T> Consumer<T> delayed(RedissonClient client, RBlockingQueue<T> due, Consumer<T> handler) {
        var delayed = client.getDelayedQueue(due);
        for (int i = 0; i < PrimitiveRows.CALLERS_PER_CLIENT; i++) {
            consume(due, handler);
        }
        return task -> delayed.offer(task, 0, TimeUnit.MILLISECONDS);
    }

    /** Redisson's tasks have no ids, so the payload stands for one. */
    @SuppressWarnings("deprecation") // Its successor is not in the free edition.
    static Party taskById(Endpoints endpoints, Arena arena) {
        return redisson(endpoints, client -> {
            var delayed = client.getDelayedQueue(client.<String>getBlockingQueue(arena.name, StringCodec.INSTANCE));
            return (turn, contended) -> {
                String id = Party.ownTask();
                delayed.offer(id, 1, TimeUnit.HOURS);
                Party.require(delayed.remove(id));
            };
        });
    }

    static Party writeBehind(Endpoints endpoints, Arena arena) {
        MapWriter<String, String> writer = new MapWriter<>() {
            @Override
            public void write(Map<String, String> rows) {
                arena.written(rows.keySet());
            }

            @Override
            public void delete(Collection<String> keys) {
                arena.written(keys);
            }
        };
        return redisson(endpoints, client -> {
            RMap<String, String> map = client.getMap(MapOptions.<String, String>name(arena.name)
                    .writer(writer)
                    .writeMode(WriteMode.WRITE_BEHIND)
                    .writeBehindBatchSize(PrimitiveRows.BATCH_SIZE)
                    .writeBehindDelay((int) PrimitiveRows.FLUSH_INTERVAL.toMillis()));
            return (turn, contended) -> map.fastPut(arena.newRow(), "value");
        });
    }

    /** Ends when the client shuts down and fails the take. */
    private static <T> void consume(RBlockingQueue<T> due, Consumer<T> handler) {
        var unused = due.takeAsync().thenAccept(task -> {
            handler.accept(task);
            consume(due, handler);
        });
    }

    static void hold(Lock lock, Runnable section) throws InterruptedException, TimeoutException {
        hold(lock, Arena.WAIT, section);
    }

    private static void hold(Lock lock, Duration each, Runnable section) throws InterruptedException, TimeoutException {
        for (long tries = 1; !lock.tryLock(each.toMillis(), TimeUnit.MILLISECONDS); tries++) {
            if (tries >= Arena.WAIT.dividedBy(each)) {
                throw new TimeoutException("No lock within " + Arena.WAIT);
            }
        }
        try {
            section.run();
        } finally {
            lock.unlock();
        }
    }

    /** Sets up a party on locks of the given kind or, over a quorum, on Redisson's one quorum lock. */
    private static Party mutexes(
            Endpoints endpoints,
            BiFunction<RedissonClient, String, RLock> kind,
            Function<Function<String, RLock>, Party.Cycle> setUp) {
        if (!endpoints.quorum()) {
            return redisson(endpoints, client -> setUp.apply(name -> kind.apply(client, name)));
        }
        List<RedissonClient> nodes = Peers.redissonNodes(endpoints);
        return new Party(
                setUp.apply(name -> Peers.redLock(nodes, name)), () -> nodes.forEach(RedissonClient::shutdown));
    }

    static Party redisson(Endpoints endpoints, Function<RedissonClient, Party.Cycle> setUp) {
        RedissonClient client = Peers.redisson(endpoints);
        return new Party(setUp.apply(client), client::shutdown);
    }
}
