package dev.leasehold.fencing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.LockClient;
import dev.leasehold.testkit.RedisCluster;
import dev.leasehold.testkit.RedisServer;
import java.util.List;
import org.junit.jupiter.api.Test;

class RedisFenceClusterTest {
    @Test
    void aFenceSharesItsKeysSlotAndMovesWithIt() {
        try (RedisCluster cluster = RedisCluster.start();
                LockClient client = LockClient.connect(cluster.uri())) {
            RedisFence fence = RedisFence.on(client);
            for (String key : List.of("plain", "{tag}key", "{}odd}{", "注文")) {
                RedisClaim first = fence.claimWithToken(1, key);
                RedisClaim second = fence.claimWithToken(2, key);
                second.set("1");

                RedisServer owner = cluster.primaryOf(key);
                RedisServer other = cluster.primaries().stream()
                        .filter(node -> !node.equals(owner))
                        .findFirst()
                        .orElseThrow();
                cluster.moveSlot(RedisCluster.slotOf(key), other);

                assertThatThrownBy(() -> first.set("99")).isInstanceOf(StaleTokenException.class);
                assertThat(second.write("INCR")).isEqualTo(2L);
            }
        }
    }
}
