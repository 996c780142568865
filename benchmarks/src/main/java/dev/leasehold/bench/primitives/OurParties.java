package dev.leasehold.bench.primitives;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockOptions;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import dev.leasehold.cache.WriteBehind;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.LeaderElection;
import dev.leasehold.coordination.LeaseReadWriteLock;
import dev.leasehold.coordination.LeaseSemaphore;
import dev.leasehold.coordination.MultiLease;
import dev.leasehold.coordination.MultiLock;
import dev.leasehold.coordination.RunOnce;
import dev.leasehold.coordination.SharedLock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Leasehold's primitives, on a client with its defaults. */
final class OurParties {
    private OurParties() {}

    static Party readWrite(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            LeaseReadWriteLock lock = LeaseReadWriteLock.of(client, arena.name);
            return (turn, contended) -> {
                boolean writes = Party.writes(turn);
                hold(writes ? lock.writeLock() : lock.readLock(), writes ? arena::exclusive : arena::shared);
            };
        });
    }

    static Party downgrade(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            LeaseReadWriteLock lock = LeaseReadWriteLock.of(client, arena.name);
            return (turn, contended) -> {
                try (Lease write = lock.writeLock().acquire(Arena.WAIT)) {
                    arena.exclusive();
                    try (Lease read = lock.downgrade(write)) {
                        arena.shared();
                    }
                }
            };
        });
    }

    /** Each call has a name of its own, since the peer cannot wait for one. */
    static Party extend(Endpoints endpoints, Arena arena) {
        LockOptions fixed = LockOptions.fixedLease(PrimitiveRows.FIXED_LEASE);
        return party(endpoints, client -> (turn, contended) -> {
            try (Lease lease =
                    client.tryAcquire(arena.name + arena.unique(), fixed).orElseThrow()) {
                lease.extend(PrimitiveRows.FIXED_LEASE.multipliedBy(2));
            }
        });
    }

    static Party semaphore(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            LeaseSemaphore semaphore = LeaseSemaphore.of(client, arena.name, Arena.PERMITS);
            return (turn, contended) -> hold(semaphore, arena::withPermit);
        });
    }

    static Party multiLock(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> (turn, contended) -> {
            try (MultiLease lease =
                    MultiLock.of(client, Party.threeNames(arena, turn)).acquire(Arena.WAIT)) {
                arena.exclusive();
            }
        });
    }

    static Party leader(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> (turn, contended) -> {
            CompletableFuture<Lease> elected = new CompletableFuture<>();
            try (LeaderElection election = LeaderElection.join(client, arena.name, elected::complete)) {
                elected.get(Arena.WAIT.toSeconds(), TimeUnit.SECONDS);
                arena.exclusive();
            }
        });
    }

    static Party runOnce(Endpoints endpoints, Arena arena) {
        return party(
                endpoints,
                client ->
                        (turn, contended) -> RunOnce.of(client, Party.job(arena, contended), PrimitiveRows.MINIMUM_HOLD)
                                .run(lease -> arena.exclusive()));
    }

    static Party delayQueue(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            DelayQueue queue = DelayQueue.of(client, arena.name);
            queue.consumer().concurrency(PrimitiveRows.CALLERS_PER_CLIENT).start(task -> arena.handled(task.text()));
            return (turn, contended) -> arena.roundTrip(task -> queue.schedule(task, Duration.ZERO));
        });
    }

    static Party taskById(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            DelayQueue queue = DelayQueue.of(client, arena.name);
            return (turn, contended) -> {
                String id = Party.ownTask();
                Party.require(queue.schedule(id, id, Duration.ofHours(1)) && queue.cancel(id));
            };
        });
    }

    static Party writeBehind(Endpoints endpoints, Arena arena) {
        return party(endpoints, client -> {
            GuardedCache<String> cache =
                    GuardedCache.builder(client, arena.name, Codec.utf8()).build();
            WriteBehind<String> writes = WriteBehind.builder(client, cache, Codec.utf8())
                    .batchSize(PrimitiveRows.BATCH_SIZE)
                    .flushInterval(PrimitiveRows.FLUSH_INTERVAL)
                    .start(changes -> arena.written(
                            changes.stream().map(WriteBehind.Change::key).toList()));
            return (turn, contended) -> writes.put(arena.newRow(), "value");
        });
    }

    private static void hold(SharedLock lock, Runnable section) throws InterruptedException {
        try (Lease lease = lock.acquire(Arena.WAIT)) {
            section.run();
        }
    }

    static Party party(Endpoints endpoints, Function<LockClient, Party.Cycle> setUp) {
        LockClient client = endpoints.connect();
        return new Party(setUp.apply(client), client::close);
    }
}
