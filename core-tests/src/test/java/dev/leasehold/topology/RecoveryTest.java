package dev.leasehold.topology;

import static dev.leasehold.topology.Checks.PATIENCE;
import static dev.leasehold.topology.Checks.assertClosed;
import static dev.leasehold.topology.Checks.client;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockListener;
import dev.leasehold.LockOptions;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.LeaseReadWriteLock;
import dev.leasehold.coordination.LeaseSemaphore;
import dev.leasehold.coordination.RunOnce;
import dev.leasehold.coordination.Task;
import dev.leasehold.coordination.TaskConsumer;
import dev.leasehold.testkit.FaultProxy;
import dev.leasehold.testkit.JavaProcess;
import dev.leasehold.testkit.RedisCluster;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** While every client is alive, leases survive a restart or failover, and nobody waits for a lease time. */
@Execution(ExecutionMode.CONCURRENT)
class RecoveryTest {
    /** Far longer than a test may take, so that only reclaiming can open the server. */
    private static final Duration LEASE = ofMinutes(5);

    /** Puts every name in one slot. */
    private static final String TAG = "{shop}";

    @ParameterizedTest
    @ValueSource(strings = {"empty", "with its data", "from an old snapshot"})
    void aRestart(String how) throws Exception {
        try (RedisServer redis =
                how.equals("with its data") ? RedisServer.builder().persistent().start() : RedisServer.start()) {
            Runnable snapshot = () -> redis.command("SAVE");
            assertNothingIsLost(redis.uri(), snapshot, how.equals("empty") ? redis::restartEmpty : redis::restart);
        }
    }

    @Test
    void twoRestartsInARow() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            assertNothingIsLost(redis.uri(), () -> {}, () -> {
                redis.restartEmpty();
                await().atMost(PATIENCE).until(() -> redis.command("GET", "lock:" + TAG + "order") != null);
                redis.restartEmpty();
            });
        }
    }

    @Test
    void aSentinelFailoverToALaggingReplica() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start()) {
            // A claim waits for the replica, which this primary still lists.
            assertNothingIsLost(set.uri(), true, set::cutReplication, () -> {
                RedisServer old = set.primary();
                old.kill();
                set.awaitFailover(old);
            });
        }
    }

    @Test
    void aClusterFailoverToALaggingReplica() throws Exception {
        try (RedisCluster cluster = RedisCluster.builder().replicas(1).start()) {
            RedisServer old = cluster.primaryOf(TAG);
            Runnable cutReplication = () -> {
                cluster.replicasOf(old).get(0).command("CONFIG", "SET", "masterauth", "wrong");
                old.command("CLIENT", "KILL", "TYPE", "replica");
            };
            assertNothingIsLost(cluster.uri(), cutReplication, () -> {
                old.kill();
                cluster.awaitFailover(TAG, old);
            });
        }
    }

    @Test
    void aClientThatHasLeftIsNotWaitedFor() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient staying = client(redis.uri(), LEASE)) {
            try (LockClient brief = client(redis.uri(), LEASE)) {
                brief.acquire("order", PATIENCE).close();
            }
            // The one that stays hears of that by its next check-in.
            long before = Checks.calls(redis, "persist");
            await().atMost(PATIENCE).until(() -> Checks.calls(redis, "persist") > before + 1);
            redis.restartEmpty();
            staying.acquire("order", PATIENCE).close();
        }
    }

    @Test
    void aClosedServerSaysForHowLongAndWhomItWaitsFor() throws Exception {
        Queue<String> heard = new ConcurrentLinkedQueue<>();
        LockListener listener = new LockListener() {
            @Override
            public void nodeClosed(String address, Duration longest, String reason) {
                heard.add("closed for up to " + longest.toMinutes() + " minutes: " + reason);
            }

            @Override
            public void nodeOpened(String address) {
                heard.add("opened");
            }
        };
        try (RedisServer redis = RedisServer.start();
                JavaProcess frozen = Holder.start(redis.uri(), LEASE, "order");
                LockClient client = LockClient.builder()
                        .uri(redis.uri())
                        .leaseTime(LEASE)
                        .listener(listener)
                        .build()) {
            await().atMost(PATIENCE).until(() -> hasAFullLease(client));
            frozen.freeze();
            redis.restartEmpty();

            assertClosed(client, "free");
            String awaited = "waits for 1 of 2 clients to reclaim their leases (\"" + frozen.pid() + "@";
            await().atMost(PATIENCE).until(() -> heard.stream().anyMatch(line -> line.contains(awaited)));
            assertThat(heard).allMatch(line -> line.matches("closed for up to [45] minutes: it has restarted.*"));
            assertThatThrownBy(() -> client.tryAcquire("free")).hasMessageContaining(awaited);

            frozen.resume();
            client.acquire("free", PATIENCE).close();
            assertThat(client.tryAcquire("order")).isEmpty();
            await().until(() -> heard.contains("opened"));
        }
    }

    @Test
    void aNewcomerThatNoMemberHasHeardOfCountsOnShortLeasesOnly() throws Exception {
        try (RedisServer redis = RedisServer.start();
                FaultProxy network = FaultProxy.to(redis);
                LockClient member = client(network.uri(), LEASE)) {
            member.acquire("warm", PATIENCE).close();
            network.refuse();
            try (LockClient newcomer = client(redis.uri(), LEASE);
                    Lease lease = newcomer.tryAcquire("order").orElseThrow()) {
                assertThat(lease.remaining()).isLessThan(ofSeconds(1));

                network.heal();
                await().atMost(PATIENCE).until(() -> lease.remaining().compareTo(LEASE.dividedBy(2)) > 0);
            }
        }
    }

    @Test
    void aJobThatFallsDueDuringAnOutageRunsOnceWhenRedisIsBack() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient one = client(redis.uri(), LEASE);
                LockClient other = client(redis.uri(), LEASE)) {
            await().atMost(PATIENCE).until(() -> hasAFullLease(one) && hasAFullLease(other));
            redis.kill();
            List<CompletableFuture<Boolean>> ran = List.of(one, other).stream()
                    .map(client -> RunOnce.of(client, "report", ofMinutes(10))
                            .tryStartAsync()
                            .thenApply(lease -> lease.map(Lease::closeAsync).isPresent())
                            .toCompletableFuture())
                    .toList();
            assertThatThrownBy(() -> one.tryAcquire("other")).hasMessageContaining("Redis");
            redis.restartEmpty();

            assertThat(ran.stream().map(CompletableFuture::join)).containsExactlyInAnyOrder(true, false);
        }
    }

    @Test
    void aJobThatFallsDueDuringAStallRunsOnce() throws Exception {
        try (RedisServer redis = RedisServer.start();
                FaultProxy network = FaultProxy.to(redis);
                LockClient client = LockClient.builder()
                        .uri(network.uri())
                        .commandTimeout(Duration.ofMillis(200))
                        .build()) {
            client.acquire("warm", PATIENCE).close();
            // The first request takes the lock unheard, and its clean-up is slow too.
            network.loseNextReply("lock:report");
            network.delay(Duration.ofMillis(60), Duration.ZERO);

            assertThat(RunOnce.of(client, "report", ofMinutes(10)).run(lease -> {}))
                    .isTrue();
        }
    }

    /** {@code stopSaving} makes the server's successor miss all that follows. */
    private static void assertNothingIsLost(String uri, Runnable stopSaving, Runnable event) throws Exception {
        assertNothingIsLost(uri, false, stopSaving, event);
    }

    private static void assertNothingIsLost(String uri, boolean claimIsSaved, Runnable stopSaving, Runnable event)
            throws Exception {
        BlockingQueue<Task> deliveries = new LinkedBlockingQueue<>();
        Semaphore mayFinish = new Semaphore(0);
        TaskConsumer.Handler handler = task -> {
            deliveries.add(task);
            mayFinish.acquire();
        };
        try (LockClient holder = client(uri, LEASE);
                LockClient rival = client(uri, LEASE)) {
            await().atMost(PATIENCE).until(() -> hasAFullLease(holder) && hasAFullLease(rival));
            DelayQueue queue = DelayQueue.of(holder, TAG + "tasks");
            queue.schedule("work", Duration.ZERO);
            if (claimIsSaved) {
                queue.consume(handler);
                await().atMost(PATIENCE).until(() -> !deliveries.isEmpty());
            }
            try (Lease earlier = rival.acquire(TAG + "order", PATIENCE)) {
                stopSaving.run();
                earlier.ensureValid();
            }
            List<Lease> leases = List.of(
                    holder.acquire(TAG + "order", PATIENCE),
                    holder.acquire(TAG + "fixed", PATIENCE, LockOptions.fixedLease(Duration.ofHours(1))),
                    LeaseSemaphore.of(holder, TAG + "pool", 3).permits(2).acquire(PATIENCE),
                    LeaseReadWriteLock.of(holder, TAG + "file").readLock().acquire(PATIENCE));
            assertThat(RunOnce.of(holder, TAG + "job", ofMinutes(10)).run(lease -> {}))
                    .isTrue();
            if (!claimIsSaved) {
                queue.consume(handler);
            }
            Task task = deliveries.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);

            event.run();
            try (Lease next = rival.acquire(TAG + "free", PATIENCE)) {
                assertThat(next.token()).isGreaterThan(task.token());
            }

            assertThat(rival.tryAcquire(TAG + "order")).isEmpty();
            assertThat(rival.inspect(TAG + "fixed").orElseThrow().timeLeft().orElseThrow())
                    .isGreaterThan(ofMinutes(58));
            assertThat(LeaseSemaphore.of(rival, TAG + "pool", 3).available()).isOne();
            assertThat(LeaseReadWriteLock.of(rival, TAG + "file").writeLock().tryAcquire())
                    .isEmpty();
            assertThat(RunOnce.of(rival, TAG + "job", ofMinutes(10)).run(lease -> {}))
                    .isFalse();
            assertThat(task.isValid()).isTrue();
            assertThat(queue.size()).isOne();
            assertThat(queue.cancel(task.id())).as("it is still claimed").isFalse();
            leases.forEach(Lease::close);
            mayFinish.release();
            await().atMost(PATIENCE).until(() -> queue.size() == 0);
            assertThat(deliveries).isEmpty();
        }
    }

    private static boolean hasAFullLease(LockClient client) throws InterruptedException {
        try (Lease lease = client.acquire(TAG + "probe", PATIENCE)) {
            return lease.remaining().compareTo(LEASE.dividedBy(2)) > 0;
        }
    }
}
