package dev.leasehold.coordination;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.Lease;
import dev.leasehold.LeaseLostException;
import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.testkit.FaultProxy;
import dev.leasehold.testkit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StandaloneCoordinationTest extends CoordinationCases {
    @AutoClose
    static final RedisServer REDIS = RedisServer.start();

    @Override
    String uri() {
        return REDIS.uri();
    }

    @Test
    void aReaderIsRenewedAndToldOfItsLoss() throws Exception {
        LeaseReadWriteLock lock = LeaseReadWriteLock.of(client(), name);
        Lease reader = lock.readLock().acquire(LONG);
        assertThat(lock.writeLock().tryAcquire(LEASE.plusMillis(300))).isEmpty();
        assertThat(reader.isValid()).isTrue();
        REDIS.command("DEL", "lock:~lh:rw:" + name);
        assertThat(get(reader.lost().toCompletableFuture())).isEqualTo(LossReason.REVOKED);
    }

    @Test
    void aConsumerClosesAfterItsClientClosedBetweenTwoRetries() throws Exception {
        try (FaultProxy proxy = FaultProxy.to(REDIS)) {
            proxy.refuse();
            LockClient client = LockClient.builder()
                    .uri(proxy.uri())
                    .commandTimeout(Duration.ofMillis(1))
                    .connectLazily()
                    .build();
            TaskConsumer consumer = DelayQueue.of(client, name).consume(task -> {});
            try (client) {
                // Meanwhile the consumer's retries back off.
                assertThatThrownBy(() -> client.acquire(name, BRIEF)).isInstanceOf(LockUnavailableException.class);
            }
            assertThat(CompletableFuture.runAsync(consumer::close)).succeedsWithin(LONG);
        }
    }

    @Test
    void nothingIsLeftOfIdlePrimitives() throws Exception {
        LockClient client = client();
        LeaseReadWriteLock lock = LeaseReadWriteLock.of(client, name);
        try (Lease reader = lock.readLock().acquire(LONG);
                Lease permit = LeaseSemaphore.of(client, name, 2).acquire(LONG)) {
            assertThat(lock.writeLock().tryAcquire(BRIEF)).isEmpty();
            assertThat(keys()).hasSizeGreaterThanOrEqualTo(2);
        }
        DelayQueue queue = DelayQueue.of(client, name);
        queue.schedule("x", Duration.ZERO);
        closing(queue.consume(task -> {}));
        soon().until(() -> keys().isEmpty());
    }

    @Test
    void aLeaderThatWorksInItsCallbackIsInterruptedThenRevoked() throws Exception {
        BlockingQueue<String> events = new LinkedBlockingQueue<>();
        LockClient client = client();
        LeaderElection.join(client, name, new LeaderElection.Listener() {
            @Override
            public void elected(Lease term) {
                events.add("elected");
                try {
                    Thread.sleep(LONG.toMillis());
                } catch (InterruptedException e) {
                    events.add("interrupted");
                }
            }

            @Override
            public void revoked(Lease term) {
                events.add("revoked");
            }
        });
        assertThat(next(events)).isEqualTo("elected");
        client.forceRelease(name);
        assertThat(List.of(next(events), next(events), next(events)))
                .containsExactly("interrupted", "revoked", "elected");
        client.close();
        assertThat(List.of(next(events), next(events))).containsExactly("interrupted", "revoked");
    }

    @Test
    void aLeaderCanResignThrowOrLeaveFromItsCallback() throws Exception {
        CompletableFuture<LeaderElection> election = new CompletableFuture<>();
        CompletableFuture<Boolean> left = new CompletableFuture<>();
        AtomicInteger terms = new AtomicInteger();
        LockClient client = client();
        election.complete(LeaderElection.join(client, name, term -> {
            switch (terms.incrementAndGet()) {
                case 1 -> term.close();
                case 2 -> throw new IllegalStateException("cannot lead");
                default -> {
                    election.join().close();
                    left.complete(true);
                }
            }
        }));
        get(left);
        soon().until(() -> client.inspect(name).isEmpty());
        assertThat(terms).hasValue(3);
    }

    @Test
    void aJobThatThrowsOrClosesItsClientKeepsItsHoldUntilThatEnds() throws Exception {
        LockClient other = client();
        assertThatThrownBy(() -> RunOnce.of(client(), name, LONG).run(lease -> {
                    throw new IOException("disk");
                }))
                .isInstanceOf(IOException.class);
        assertThat(other.tryAcquire(name)).isEmpty();

        LockClient closing = client();
        assertThatThrownBy(() -> RunOnce.of(closing, "b" + name, LONG).run(lease -> closing.close()))
                .isInstanceOf(LeaseLostException.class);
        assertThat(other.inspect("b" + name).orElseThrow().timeLeft().orElseThrow())
                .isGreaterThan(LEASE);

        RunOnce brief = RunOnce.of(other, "c" + name, BRIEF);
        long start = System.nanoTime();
        assertThat(brief.run(lease -> {})).isTrue();
        soon().until(() -> brief.run(lease -> {}));
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(BRIEF);
    }

    @Test
    void aBriefJobLeavesItsHoldAsItWasGranted() throws Exception {
        LockClient client = client();
        // On a busy machine, even an empty job can take too long to count as brief.
        soon().until(() -> {
            String job = name + System.nanoTime();
            assertThat(RunOnce.of(client, job, Duration.ofMinutes(5)).run(lease -> {}))
                    .isTrue();
            assertThat((Long) REDIS.command("PTTL", "lock:" + job)).isBetween(300_000L, 304_000L);
            assertThat(RunOnce.of(client, job, Duration.ofMinutes(5)).run(lease -> {}))
                    .isFalse();
            return !String.valueOf(REDIS.command("GET", "lock:" + job)).contains("parked");
        });
    }

    @Test
    void aLongerJobHearsAtItsEndThatItsHoldWasTakenAway() {
        assertThatThrownBy(() -> RunOnce.of(client(), name, Duration.ofMinutes(5))
                        .run(lease -> {
                            REDIS.command("DEL", "lock:" + name);
                            Thread.sleep(20);
                        }))
                .isInstanceOf(LeaseLostException.class);
    }

    @Test
    void aLongMinimumHoldDoesNotLengthenTheWaitAfterARestart() throws Exception {
        RedisServer server = closing(RedisServer.builder().persistent().start());
        LockClient client = client(server.uri());
        assertThat(RunOnce.of(client, name, Duration.ofHours(1)).run(lease -> {}))
                .isTrue();
        DelayQueue.of(client, name).schedule("kept", Duration.ZERO);
        server.restart();

        client.acquire("another", LONG).close();
        assertThat(RunOnce.of(client, name, Duration.ofHours(1)).run(lease -> {}))
                .isFalse();
        CompletableFuture<String> delivered = new CompletableFuture<>();
        DelayQueue.of(client, name).consume(task -> delivered.complete(task.text()));
        assertThat(get(delivered)).isEqualTo("kept");
    }

    @Test
    void anIdleConsumerIsWokenAndDoesNotPoll() throws Exception {
        RedisServer server = closing(RedisServer.start());
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        DelayQueue queue = DelayQueue.of(client(server.uri()), name);
        closing(DelayQueue.of(client(server.uri()), name).consume(task -> seen.add(task.text())));
        soon().until(() -> server.command("PUBSUB", "NUMSUB", "lock:~lh:due") instanceof List<?> reply
                && reply.get(1).equals(1L));

        // The backup poll alone would take 100 s.
        get(inBackground(() -> {
            for (int i = 0; i < 20; i++) {
                queue.schedule("task " + i, Duration.ofMillis(i % 2 * 10L));
                assertThat(next(seen)).isEqualTo("task " + i);
            }
            return true;
        }));
        soon().until(() -> queue.size() == 0);
        server.command("CONFIG", "RESETSTAT");
        assertThat(seen.poll(2, TimeUnit.SECONDS)).isNull();
        assertThat(String.valueOf(server.command("INFO", "commandstats")))
                .doesNotContainPattern("cmdstat_zrangebyscore:calls=([2-9]|\\d\\d)");
    }

    @Test
    void lostRepliesNeitherDuplicateATaskNorCostAnAttempt() throws Exception {
        FaultProxy proxy = closing(FaultProxy.to(REDIS));
        LockClient client = client(proxy.uri());
        DelayQueue direct = DelayQueue.of(client(), name);
        BlockingQueue<Integer> attempts = new LinkedBlockingQueue<>();
        direct.schedule("claimed twice", Duration.ZERO);
        FaultProxy.Fault lostClaim = proxy.loseNextReply("dq-due:");
        closing(DelayQueue.of(client, name).consume(task -> attempts.add(task.attempt())));
        assertThat(next(attempts)).isOne();
        assertThat(lostClaim.happened()).isTrue();
        soon().until(() -> direct.size() == 0);

        // The task is handled and gone before its schedule is repeated.
        FaultProxy.Fault heldReply = proxy.holdReplies("scheduled twice");
        closing(direct.consume(task -> attempts.add(task.attempt())));
        Future<String> scheduling =
                inBackground(() -> DelayQueue.of(client, name).schedule("scheduled twice", Duration.ZERO));
        assertThat(next(attempts)).isOne();
        soon().until(() -> direct.size() == 0);
        proxy.reset();
        heldReply.release();
        get(scheduling);
        soon().until(() -> direct.size() == 0);
        assertThat(attempts).isEmpty();
    }

    @Test
    void closingAClientInterruptsItsHandlerAndGivesTheAttemptBack() throws Exception {
        DelayQueue queue = DelayQueue.of(client(), name);
        String id = queue.schedule("slow", Duration.ZERO);
        LockClient leaving = client();
        BlockingQueue<String> events = new LinkedBlockingQueue<>();
        closing(DelayQueue.of(leaving, name).consume(task -> {
            events.add("began");
            try {
                Thread.sleep(LONG.toMillis());
            } finally {
                events.add("valid " + task.isValid());
            }
        }));
        assertThat(next(events)).isEqualTo("began");
        assertThat(queue.cancel(id)).isFalse();
        closing(queue.consume(task -> events.add("attempt " + task.attempt())));
        assertThat(events.poll(LEASE.toMillis() + 300, TimeUnit.MILLISECONDS))
                .as("the claim is renewed")
                .isNull();
        leaving.close();
        assertThat(List.of(next(events), next(events))).containsExactlyInAnyOrder("valid false", "attempt 1");
    }

    @Test
    void aFullRedisRefusesNewTasksButLetsTheQueueDrain() throws Exception {
        RedisServer server = closing(RedisServer.start());
        DelayQueue queue = DelayQueue.of(client(server.uri()), name);
        queue.schedule("due", Duration.ZERO);
        String later = queue.schedule("later", Duration.ofHours(1));
        server.command("CONFIG", "SET", "maxmemory", "1");
        assertThat(queue.cancel(later)).isTrue();
        assertThat(queue.cancel(later)).isFalse();
        BlockingQueue<Integer> attempts = new LinkedBlockingQueue<>();
        closing(queue.consumer().retryDelay(Duration.ofMillis(1)).start(task -> {
            attempts.add(task.attempt());
            if (task.attempt() == 1) {
                throw new IOException("try again");
            }
        }));
        assertThat(List.of(next(attempts), next(attempts))).containsExactly(1, 2);
        soon().until(() -> queue.size() == 0);
        assertThatThrownBy(() -> queue.schedule("more", Duration.ZERO)).hasMessageContaining("OOM");
    }

    @Test
    void leavingDoesNotWaitForACallbackThatHasOutlastedItsPatience() throws Exception {
        CompletableFuture<Boolean> elected = new CompletableFuture<>();
        CompletableFuture<Boolean> stuck = new CompletableFuture<>();
        closing(() -> stuck.complete(true));
        LockClient client = client();
        LeaderElection election = LeaderElection.join(client, name, term -> {
            elected.complete(true);
            stuck.join();
        });
        get(elected);
        client.close();
        get(inBackground(() -> {
            election.close();
            return true;
        }));
        assertThat(election.isLeader()).isFalse();
    }

    @Test
    void aTaskOfAnotherFormatIsKeptAsADeadLetter() {
        DelayQueue queue = DelayQueue.of(client(), name);
        String id = queue.schedule("x", Duration.ZERO);
        assertThat(REDIS.command("HGET", "lock:~lh:dq-tasks:" + name, "p" + id)).isEqualTo("1x");
        REDIS.command("HSET", "lock:~lh:dq-tasks:" + name, "p" + id, "2x");
        closing(queue.consumer().maxAttempts(1).start(task -> {}));
        soon().until(() -> queue.deadLetterCount() == 1);
        assertThat(queue.deadLetters(1).get(0).reason()).contains("format");
        assertThat(queue.cancel(id)).isTrue();
        assertThat(keys()).isEmpty();
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        LockClient client = client();
        DelayQueue queue = DelayQueue.of(client, name);
        assertThatThrownBy(() -> LeaseSemaphore.of(client, name, 0)).hasMessageContaining("limit must be from 1");
        assertThatThrownBy(() -> LeaseSemaphore.of(client, name, 2).permits(3))
                .hasMessage("count must be from 1 to 2, but is 3");
        assertThatThrownBy(() -> LeaseReadWriteLock.of(client, "")).hasMessage("name must not be empty");
        assertThatThrownBy(() -> MultiLock.of(client, List.of())).hasMessageContaining("number of names");
        assertThatThrownBy(() -> RunOnce.of(client, name, Duration.ofSeconds(-1)))
                .hasMessageContaining("minimumHold");
        assertThatThrownBy(() -> queue.schedule(new byte[(1 << 20) + 1], BRIEF)).hasMessageContaining("too large");
        assertThatThrownBy(() -> queue.schedule("\ud800", BRIEF)).hasMessageContaining("surrogate");
        assertThatThrownBy(() -> queue.schedule("x", Instant.MAX)).hasMessageContaining("2200");
        client.close();
        assertThatThrownBy(() -> queue.schedule("x", BRIEF)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> queue.consume(task -> {})).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> MultiLock.of(client, "a", "b").tryAcquire()).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> LeaderElection.join(client, name, term -> {}))
                .isInstanceOf(IllegalStateException.class);
    }

    private List<?> keys() {
        return (List<?>) REDIS.command("KEYS", "*" + name);
    }
}
