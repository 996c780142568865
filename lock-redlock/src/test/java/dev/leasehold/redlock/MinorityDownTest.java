package dev.leasehold.redlock;

import static dev.leasehold.redlock.Nodes.soon;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.testkit.FaultProxy;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes that are frozen, down or slow. */
class MinorityDownTest extends OnFiveServers {
    @ParameterizedTest
    @CsvSource({"freeze, true", "freeze, false", "kill, true", "kill, false"})
    void locksWorkWithTwoNodesOut(String fault, boolean atStartUp) throws Exception {
        LockClient early = atStartUp ? null : nodes.client(SHORT_LEASE);
        List.of(nodes.get(0), nodes.get(3)).forEach(fault.equals("kill") ? RedisServer::kill : RedisServer::freeze);
        LockClient client = atStartUp ? nodes.client(SHORT_LEASE) : early;
        LockClient other = nodes.client(SHORT_LEASE);

        Lease lease = client.tryAcquire(NAME).orElseThrow();
        soon().during(SHORT_LEASE.plusMillis(200)).until(lease::isValid);
        assertThat(other.tryAcquire(NAME)).isEmpty();
        assertThat(other.inspect(NAME)).isPresent();
        lease.close();

        assertThat(nodes.keys(NAME, 1, 2, 4)).isZero();
        assertThat(tokenFrom(other)).isGreaterThan(lease.token());
    }

    @Test
    void nodesThatMissedAnExtensionDoNotShortenTheTimeLeft() {
        LockClient client = nodes.client(Duration.ofMinutes(5));
        Lease lease = client.tryAcquire(NAME).orElseThrow();
        soon().until(() -> nodes.keys(NAME) == 5);
        List.of(0, 1).forEach(index -> nodes.get(index).command("PEXPIRE", "lock:" + NAME, "30000"));
        List.of(3, 4).forEach(index -> nodes.get(index).freeze());

        assertThat(client.inspect(NAME).orElseThrow().timeLeft().orElseThrow()).isGreaterThan(Duration.ofMinutes(4));
        List.of(3, 4).forEach(index -> nodes.get(index).resume());
        lease.close();
    }

    @Test
    void noCallWaitsForAFrozenNode() throws Exception {
        // Any call that waited for a timeout would outlast the test.
        LockClient client = nodes.client(Redlock.builder().nodes(nodes.uris()).commandTimeout(Duration.ofHours(1)));
        nodes.get(1).freeze();
        nodes.get(2).freeze();
        for (int i = 0; i < 200; i++) {
            client.tryAcquire(NAME).orElseThrow().close();
        }
        nodes.get(1).resume();
        nodes.get(2).resume();
        soon().until(() -> nodes.keys(NAME) == 0);
    }

    @Test
    void aStalledNodeIsSparedAndWhatItGrantsOnWakingIsUndone() throws Exception {
        List<FaultProxy> proxies = nodes.proxies();
        LockClient client = nodes.client(proxies, Duration.ofMinutes(5));
        // The stall begins with an acquire. Behind a roll call, the node would get none at all.
        FaultProxy.Fault acquire = proxies.get(4).holdRequests("lock:" + NAME);
        soon().until(() -> {
            client.tryAcquire(NAME).orElseThrow().close();
            return acquire.happened();
        });
        proxies.get(4).holdRequests();
        int[] cycles = {0};
        soon().pollInterval(Duration.ofMillis(1)).during(Duration.ofSeconds(2)).until(() -> {
            client.tryAcquire(NAME + cycles[0]++).orElseThrow().close();
            return true;
        });
        proxies.get(4).heal();

        soon().until(() -> nodes.get(4).info("cmdstat_set").startsWith("calls="));
        soon().until(() -> List.of().equals(nodes.get(4).command("KEYS", "lock:order*")));
        long sets = Long.parseLong(nodes.get(4).info("cmdstat_set").replaceAll("calls=(\\d+).*", "$1"));
        assertThat(sets).as("acquires that were kept for the stalled node").isLessThan(cycles[0] / 2);
    }

    @Test
    void aMajorityDownIsUnavailableWithEachNodesState() throws Exception {
        LockClient client = nodes.client(SHORT_LEASE);
        Lease held = client.acquire("held", LONG);
        nodes.get(0).kill();
        nodes.get(1).kill();
        nodes.get(2).freeze();

        assertThatThrownBy(() -> client.tryAcquire(NAME))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("no quorum")
                .hasMessageContainingAll(nodes.servers.stream()
                        .map(server -> server.host() + ":" + server.port() + ": ")
                        .toArray(String[]::new));
        assertThatThrownBy(() -> client.inspect(NAME)).isInstanceOf(LockUnavailableException.class);
        assertThat(held.lost().toCompletableFuture().get(20, TimeUnit.SECONDS)).isEqualTo(LossReason.EXPIRED);
        soon().until(() -> nodes.keys(NAME, 3, 4) == 0);

        nodes.get(2).resume();
        assertThat(tokenFrom(client)).isPositive();
    }

    @Test
    void buildingNeedsAMajorityUnlessLazy() throws Exception {
        List<FaultProxy> proxies = nodes.proxies();
        reachOnly(proxies, 0, 1);
        Redlock.Builder builder =
                Redlock.builder().nodes(proxies.stream().map(FaultProxy::uri).toList());

        assertThatThrownBy(builder::build)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("3 of the 5");
        LockClient lazy = nodes.client(builder.connectLazily());
        assertThatThrownBy(() -> lazy.tryAcquire(NAME)).isInstanceOf(LockUnavailableException.class);
        reachOnly(proxies, 0, 1, 2);
        assertThat(tokenFrom(lazy)).isPositive();
    }

    @Test
    void votesSlowerThanTheLeaseGrantNothing() {
        List<FaultProxy> proxies = nodes.proxies();
        LockClient client = nodes.client(proxies, Duration.ofMillis(200));
        proxies.subList(0, 3).forEach(proxy -> proxy.delay(Duration.ZERO, Duration.ofMillis(250)));

        assertThatThrownBy(() -> client.acquire(NAME, Duration.ofSeconds(1)))
                .isInstanceOf(LockUnavailableException.class);
        soon().until(() -> nodes.keys(NAME) == 0);
    }

    @Test
    void slowVotesShortenTheLease() throws Exception {
        List<FaultProxy> proxies = nodes.proxies();
        LockClient client = nodes.client(proxies, LONG);
        proxies.subList(0, 3).forEach(proxy -> proxy.delay(Duration.ZERO, Duration.ofMillis(300)));

        try (Lease lease = client.acquire(NAME, LONG)) {
            Duration drift = LONG.dividedBy(100);
            assertThat(lease.remaining())
                    .isPositive()
                    .isLessThan(LONG.minus(drift).minusMillis(300));
        }
    }

    @Test
    void anAcquireThatArrivesAfterItsReleaseIsUndone() throws Exception {
        List<FaultProxy> proxies = nodes.proxies();
        LockClient client = nodes.client(proxies, Duration.ofMinutes(5));
        FaultProxy.Fault late = proxies.get(2).holdRequests("lock:" + NAME);
        tokenFrom(client);
        late.await();
        late.release();

        soon().until(() -> nodes.get(2).info("cmdstat_set").startsWith("calls="));
        soon().until(() -> nodes.keys(NAME) == 0);
    }

    @Test
    void oneNodesErrorsDoNotEndALease() throws Exception {
        Lease lease = nodes.client(SHORT_LEASE).acquire(NAME, LONG);
        nodes.get(0).command("ACL", "SETUSER", "default", "-@scripting");
        nodes.get(1).command("DEL", "lock:" + NAME);

        soon().during(SHORT_LEASE.plusMillis(200)).until(lease::isValid);
        assertThat(nodes.keys(NAME, 1)).as("the key is back").isOne();
        lease.close();
    }

    @Test
    void aLeaseWonOnABareMajoritySpreadsAndOutlivesThoseNodes() throws Exception {
        nodes.get(3).command("SET", "lock:" + NAME, "stale");
        nodes.get(4).command("SET", "lock:" + NAME, "stale");
        Lease lease = nodes.client(SHORT_LEASE).tryAcquire(NAME).orElseThrow();
        nodes.get(3).command("DEL", "lock:" + NAME);
        nodes.get(4).command("DEL", "lock:" + NAME);
        soon().until(() -> nodes.keys(NAME) == 5);
        nodes.get(0).kill();
        nodes.get(1).kill();

        soon().during(SHORT_LEASE.plusMillis(200)).until(lease::isValid);
        lease.close();
    }

    @Test
    void closingTheClientWaitsForTheSlowNodesReleases() throws Exception {
        List<FaultProxy> proxies = nodes.proxies();
        LockClient client = nodes.client(proxies, Duration.ofMinutes(5));
        proxies.get(0).delay(Duration.ZERO, Duration.ofMillis(150));
        tokenFrom(client);
        client.close();

        soon().until(() -> nodes.keys(NAME) == 0);
    }
}
