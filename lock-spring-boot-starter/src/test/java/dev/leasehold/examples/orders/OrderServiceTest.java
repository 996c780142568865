package dev.leasehold.examples.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.examples.orders.DuplicateSubmissions.Outcome;
import dev.leasehold.testkit.JavaProcess;
import dev.leasehold.testkit.PostgresServer;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The last two tests end an instance and Redis. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class OrderServiceTest {
    private static final Duration PATIENCE = Duration.ofSeconds(25);
    private static Shop shop;

    @BeforeAll
    static void open() throws InterruptedException {
        assumeTrue(PostgresServer.isInstalled(), PostgresServer.NOT_INSTALLED);
        shop = new Shop();
    }

    @AfterAll
    static void close() {
        if (shop != null) {
            shop.close();
        }
    }

    @Test
    @Order(1)
    void aThousandDuplicateSubmissionsChargeEachOrderOnce() {
        assertThat(DuplicateSubmissions.guarded(shop)).isEqualTo(new Outcome(50, 1000, 1000, 50, 50, 50));
        for (int instance = 0; instance < 2; instance++) {
            int asked = instance;
            await().atMost(PATIENCE)
                    .untilAsserted(() -> assertThat(get(asked, "/actuator/metrics/leasehold.lock.wait?tag=group:order:")
                                    .body())
                            .contains("\"COUNT\",\"value\":500.0"));
        }
    }

    @Test
    @Order(2)
    void aTransactionAloneChargesSomeOrdersTwice() {
        Outcome outcome = DuplicateSubmissions.unguarded(shop);
        assertThat(outcome.charges()).isGreaterThan(outcome.orders());
        assertThat(outcome.chargedEachOnce()).isFalse();
    }

    @Test
    @Order(3)
    void aRequestThatWaitsForItsLockAtShutdownIsServed() throws Exception {
        shop.addOrders(1001, 1001);
        JavaProcess instance = shop.instances.get(1);
        CompletableFuture<HttpResponse<String>> answer;
        try (LockClient locks = LockClient.connect(shop.redis.uri());
                Lease lease = locks.acquire("order:1001", PATIENCE)) {
            answer = shop.send(1, "POST", "/orders/1001/payment");
            await().atMost(PATIENCE)
                    .until(() -> locks.inspect(lease.name()).orElseThrow().waiters() == 1);
            ProcessHandle.of(instance.pid()).orElseThrow().destroy();
            instance.awaitLine(OrderService.STOPPING, PATIENCE);
            // Time enough for a client that closed too early to fail the request.
            await().during(Duration.ofMillis(500)).until(() -> !answer.isDone());
        }
        assertThat(answer.get().body()).isEqualTo(OrderService.CHARGED);
        instance.awaitExit(PATIENCE);
        assertThat(shop.redis.command("EXISTS", "lock:order:1001")).isEqualTo(0L);
    }

    @Test
    @Order(4)
    void healthFollowsRedisAndShowsNoSecret() {
        String node = "127.0.0.1:" + shop.redis.port();
        HttpResponse<String> up = get(0, "/actuator/health/leasehold");
        assertThat(up.statusCode()).isEqualTo(200);
        assertThat(up.body()).contains("\"" + node + "\":\"UP\"").doesNotContain("shop-secret");
        shop.redis.kill();
        HttpResponse<String> down = get(0, "/actuator/health/leasehold");
        assertThat(down.statusCode()).isEqualTo(503);
        assertThat(down.body()).contains("DOWN", "error", node).doesNotContain("shop-secret");
    }

    private static HttpResponse<String> get(int instance, String path) {
        return shop.send(instance, "GET", path).join();
    }
}
