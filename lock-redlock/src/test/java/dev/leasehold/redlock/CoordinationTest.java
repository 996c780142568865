package dev.leasehold.redlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.LockClient;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.LeaderElection;
import dev.leasehold.coordination.LeaseReadWriteLock;
import dev.leasehold.coordination.LeaseSemaphore;
import dev.leasehold.coordination.MultiLease;
import dev.leasehold.coordination.MultiLock;
import dev.leasehold.coordination.RunOnce;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The primitives that need only the mutex run on a quorum, and the others say at once that they do not. */
class CoordinationTest extends OnFiveServers {
    private static final Duration LEASE = Duration.ofSeconds(5);

    @Test
    void multiLockElectionAndRunOnceWorkWithANodeDown() throws Exception {
        LockClient first = nodes.client(LEASE);
        LockClient second = nodes.client(LEASE);
        nodes.awaitAllVoting();
        nodes.get(4).kill();

        CompletableFuture<MultiLease> waiting;
        long token;
        try (MultiLease lease = MultiLock.of(first, "a", "b").acquire(LONG)) {
            token = lease.token("b");
            assertThat(MultiLock.of(second, "b", "c").tryAcquire()).isEmpty();
            waiting = MultiLock.of(second, "c", "b", "a").acquireAsync(LONG);
        }
        assertThat(waiting.get(LONG.toSeconds(), TimeUnit.SECONDS).token("b")).isGreaterThan(token);

        LeaderElection leader = LeaderElection.join(first, "leader", term -> {});
        Nodes.soon().until(leader::isLeader);
        LeaderElection follower = LeaderElection.join(second, "leader", term -> {});
        assertThat(follower.leader()).isPresent();
        assertThat(follower.isLeader()).isFalse();
        leader.close();
        Nodes.soon().until(follower::isLeader);

        assertThat(RunOnce.of(first, "job", Duration.ofHours(1)).run(lease -> {}))
                .isTrue();
        first.close();
        assertThat(RunOnce.of(second, "job", Duration.ofHours(1)).run(lease -> {}))
                .isFalse();
        assertThat(second.inspect("job").orElseThrow().timeLeft().orElseThrow()).isGreaterThan(Duration.ofMinutes(59));
    }

    @Test
    void theOthersAreRefused() {
        LockClient client = nodes.client(LEASE);
        assertThatThrownBy(() -> LeaseSemaphore.of(client, NAME, 2))
                .hasMessageStartingWith("A semaphore needs one Redis");
        assertThatThrownBy(() -> LeaseReadWriteLock.of(client, NAME))
                .hasMessageStartingWith("A read-write lock needs one Redis");
        assertThatThrownBy(() -> DelayQueue.of(client, NAME)).hasMessageStartingWith("A delay queue needs one Redis");
    }
}
