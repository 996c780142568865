package dev.leasehold.topology;

import static dev.leasehold.topology.Checks.assertGrantsAtOnce;
import static dev.leasehold.topology.Checks.assertSurvives;
import static dev.leasehold.topology.Checks.client;
import static dev.leasehold.topology.Checks.lossOf;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class ReplicaAcksTest {
    private static final Duration LEASE = ofSeconds(2);

    @Test
    void aGrantIsOnTheReplicaAndNothingCountsWithoutIt() throws Exception {
        try (RedisServer primary = RedisServer.start();
                RedisServer replica = RedisServer.builder()
                        .config("replicaof", primary.host(), "" + primary.port())
                        .start();
                LockClient client = needingOneAck(primary)) {
            Lease lease = client.acquire("order", Checks.PATIENCE);
            assertThat(replica.command("GET", "lock:order")).isNotNull();
            assertSurvives(lease);

            replica.freeze();
            assertThatThrownBy(() -> client.tryAcquire("other"))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("only 0 of the 1 required replicas");
            assertThat(lossOf(lease)).isEqualTo(LossReason.EXPIRED);

            replica.resume();
            client.acquire("other", Checks.PATIENCE).close();
        }
    }

    @Test
    void aDeniedWaitGrantsNothingAndCostsNothingWithoutAcks() {
        try (RedisServer redis = RedisServer.builder()
                        .user("app", "pw", "~* &* +@all -wait")
                        .start();
                LockClient client = needingOneAck(redis);
                LockClient plain = client(redis.uri(), LEASE)) {
            assertThatThrownBy(() -> client.acquire("order", Checks.PATIENCE))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContainingAll("NOPERM", "replicaAcks needs WAIT");
            await().atMost(LEASE.dividedBy(2)).until(() -> redis.command("GET", "lock:order") == null);
            assertGrantsAtOnce(plain, "order");
        }
    }

    private static LockClient needingOneAck(RedisServer server) {
        return LockClient.builder()
                .uri(server.uri())
                .leaseTime(LEASE)
                .replicaAcks(1)
                .build();
    }
}
