package dev.leasehold.coordination;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The moments before a failover, in which the primary still answers and its successor does not hear of it. */
@Execution(ExecutionMode.CONCURRENT)
class QueueFailoverTest {
    @Test
    void aTaskRunsOnlyOnceAReplicaHasItsClaim() {
        try (RedisSentinelSet set = setThatNeverFailsOver();
                LockClient client = LockClient.connect(set.uri())) {
            DelayQueue queue = DelayQueue.of(client, "orders");
            RedisServer primary = set.primary();
            RedisServer replica = set.replicas().get(0);
            queue.schedule("1", "", ofMillis(1));
            replica.freeze();
            List<String> ran = new CopyOnWriteArrayList<>();
            queue.consumer().start(task -> ran.add(task.id()));

            await().until(() ->
                    !ran.isEmpty() || primary.info("blocked_clients").equals("1"));
            assertThat(ran).isEmpty();
            replica.resume();
            await().until(() -> ran.equals(List.of("1")));
        }
    }

    @Test
    void aPrimaryThatHasJustRestartedDoesNotAcknowledgeAlone() throws InterruptedException {
        try (RedisSentinelSet set = setThatNeverFailsOver();
                LockClient client = LockClient.connect(set.uri())) {
            RedisServer primary = set.primary();
            set.replicas().get(0).kill();
            primary.restartEmpty();
            client.acquire("order", ofSeconds(20)).close();

            assertThatThrownBy(() -> DelayQueue.of(client, "orders").schedule("1", "", ofMillis(1)))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("replicas");
        }
    }

    private static RedisSentinelSet setThatNeverFailsOver() {
        return RedisSentinelSet.builder().downAfter(ofSeconds(60)).start();
    }
}
