package dev.leasehold.bench.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.SocketTimeoutException;
import java.net.URI;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

class ServersTest {
    @Test
    void twoOfFiveStopAnsweringDuringTheFaultAndAreNotMetered() {
        try (Servers servers = new Servers(Topology.QUORUM_TWO_FROZEN)) {
            Endpoints endpoints = servers.endpoints();

            servers.startFault();
            for (String frozen : endpoints.nodeUris().subList(0, 2)) {
                assertThatThrownBy(() -> ping(frozen, 100)).hasRootCauseInstanceOf(SocketTimeoutException.class);
            }
            assertThat(endpoints.metered()).hasSize(3);
            assertThat(endpoints.redisCpuSeconds()).isPositive();

            servers.endFault();
            assertThat(endpoints.nodeUris())
                    .hasSize(5)
                    .allMatch(uri -> ping(uri, 10_000).equals("PONG"));
        }
    }

    private static String ping(String uri, int timeoutMillis) {
        try (Jedis jedis = new Jedis(URI.create(uri), timeoutMillis)) {
            return jedis.ping();
        }
    }
}
