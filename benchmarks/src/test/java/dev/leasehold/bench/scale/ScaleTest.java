package dev.leasehold.bench.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.testkit.RedisExtension;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ScaleTest {
    @RegisterExtension
    final RedisExtension redis = new RedisExtension();

    @Test
    void countsALeaseThatIsLost() throws Exception {
        FutureTask<Map<Metric, Double>> run =
                new FutureTask<>(() -> HeldLeases.measure(endpoints(), 1, Duration.ofMillis(500)));
        new Thread(run).start();
        await().pollInterval(Duration.ofMillis(10))
                .until(() -> Long.valueOf(1).equals(redis.server().command("DEL", "lock:order:1:0")));

        assertThat(run.get()).containsOnlyKeys(HeldLeases.METRICS).containsEntry(HeldLeases.LOST, 1.0);
    }

    @Test
    void seesWaitersPollAndServesThemAll() throws Exception {
        Map<Metric, Double> values = Waiters.measure(endpoints(), 100, Duration.ofSeconds(1));

        assertThat(values).containsOnlyKeys(Waiters.METRICS);
        assertThat(values.get(Waiters.COMMANDS)).isPositive();
        assertThat(redis.server().command("EXISTS", "lock:hot")).isEqualTo(0L);
    }

    @Test
    void seesTheMonitorHeldForPartOfTheTime() throws Exception {
        Map<Metric, Double> values = MonitorHold.measure(endpoints(), 4, Duration.ofMillis(500));

        assertThat(values.get(MonitorHold.HOLD)).isPositive().isFinite();
    }

    private Endpoints endpoints() {
        List<String> address =
                List.of(redis.server().host() + ":" + redis.server().port());
        return new Endpoints(false, address, address);
    }
}
