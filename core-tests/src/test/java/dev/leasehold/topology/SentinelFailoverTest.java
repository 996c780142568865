package dev.leasehold.topology;

import static dev.leasehold.topology.Checks.assertClosed;
import static dev.leasehold.topology.Checks.assertSurvives;
import static dev.leasehold.topology.Checks.calls;
import static dev.leasehold.topology.Checks.client;
import static dev.leasehold.topology.Checks.lossOf;
import static dev.leasehold.topology.Checks.takeOver;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockOptions;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import dev.leasehold.testkit.internal.SentinelConfig;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class SentinelFailoverTest {
    private static final Duration LEASE = ofSeconds(8);

    @Test
    void aLockThatTheReplicaMissedGetsNoSecondHolderEvenFromANewClient() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start();
                LockClient holder = client(set.isolatedUri(), LEASE)) {
            RedisServer old = set.primary();
            await().until(() -> Objects.equals(set.replicas().get(0).command("EXISTS", "lock:~lh:gate"), 1L));
            set.cutReplication();
            Lease first = holder.acquire("order", LEASE);
            // The holder never finds the new primary, so only the gate can tell the newcomer.
            set.partitionPrimary().kill();
            assertThat(set.awaitFailover(old).command("GET", "lock:order")).isNull();
            try (LockClient newcomer = client(set.uri(), ofSeconds(1))) {
                takeOver(first, newcomer);
            }
        }
    }

    @Test
    void anOldPrimaryThatIsPromotedAgainDoesNotGrantWhatItsSuccessorGranted() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start();
                LockClient holder = client(set.uri(), LEASE)) {
            RedisServer old = set.primary();
            String term = old.info("master_replid");
            // So the sentinels cannot demote it, which they otherwise do after some seconds.
            old.command("ACL", "SETUSER", SentinelConfig.SENTINEL_USER, "-slaveof", "-replicaof");
            RedisServer interim = set.failover();
            await().until(() -> String.valueOf(interim.command("HGET", "lock:~lh:gate", "term"))
                    .equals(interim.info("master_replid")));
            Lease first = holder.acquire("order", LEASE);

            // What the sentinels do to promote it.
            old.command("SLAVEOF", "NO", "ONE");
            assertThat(old.info("master_replid")).isEqualTo(term);
            try (LockClient newcomer = client(old.uri(), LEASE)) {
                assertClosed(newcomer, "order");
                assertThat(first.isValid()).isTrue();
            }
        }
    }

    @Test
    void clientsFromBeforeTheFailoverFollowItAndWait() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start()) {
            set.cutReplication();
            try (LockClient holder = client(set.uri(), LEASE);
                    LockClient rival = client(set.uri(), LEASE)) {
                Lease first = holder.acquire("order", LEASE, LockOptions.fixedLease(LEASE));
                set.primary().kill();
                takeOver(first, rival);
                holder.acquire("order", LEASE).close();
            }
        }
    }

    @Test
    void aHolderCutOffWithTheOldPrimaryLosesItsLeaseFirst() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start();
                LockClient holder = client(set.isolatedUri(), ofSeconds(5));
                LockClient rival = client(set.uri(), ofSeconds(5))) {
            Lease first = holder.acquire("order", LEASE);
            RedisServer old = set.partitionPrimary();
            set.awaitFailover(old);
            takeOver(first, rival);
            assertThat(lossOf(first)).isEqualTo(LossReason.EXPIRED);
            assertThat(old.info("role")).isEqualTo("master");
            assertThatThrownBy(() -> holder.tryAcquire("other"))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("no majority of the");

            set.heal();
            holder.acquire("order", Checks.PATIENCE).close();
        }
    }

    @Test
    void aLongFixedLeaseIsNotGrantedOnTheMinoritySide() throws Exception {
        LockOptions halfAnHour = LockOptions.fixedLease(Duration.ofMinutes(30));
        try (RedisSentinelSet set = RedisSentinelSet.start();
                LockClient cutOff = client(set.isolatedUri(), ofSeconds(3))) {
            Lease earlier = cutOff.acquire("earlier", LEASE, halfAnHour);
            set.awaitFailover(set.partitionPrimary());

            assertThatThrownBy(() -> cutOff.tryAcquire("order", halfAnHour))
                    .isInstanceOf(LockUnavailableException.class);
            assertThat(lossOf(earlier)).isEqualTo(LossReason.EXPIRED);
        }
    }

    @Test
    void aLeaseSurvivesAFailoverThatFitsInItAndAShortOneIsReportedLost() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.start();
                LockClient holder = client(set.uri(), ofSeconds(15));
                Lease lease = holder.acquire("order", LEASE)) {
            Lease brief = holder.acquire("brief", LEASE, LockOptions.renewedLease(ofMillis(800)));
            RedisServer old = set.primary();
            await().until(() -> set.replicas().get(0).command("GET", "lock:order") != null);
            old.kill();
            assertThat(lossOf(brief)).isEqualTo(LossReason.EXPIRED);
            set.awaitFailover(old);
            assertSurvives(lease);
            holder.acquire("free", ofSeconds(5)).close();
        }
    }

    @Test
    void oneListedSentinelIsNoMajorityOfThree() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.builder()
                        .sentinelPassword("watch")
                        .downAfter(ofSeconds(30))
                        .start();
                LockClient client = LockClient.builder()
                        .sentinel(set.masterName(), twoNamesOf(set.sentinels().get(0)))
                        .sentinelCredentials(null, "watch")
                        .leaseTime(ofSeconds(2))
                        .build()) {
            Lease lease = client.acquire("order", LEASE);
            set.sentinels().get(1).freeze();
            assertSurvives(lease);
            set.sentinels().get(2).freeze();
            assertThat(lossOf(lease)).isEqualTo(LossReason.EXPIRED);

            set.sentinels().get(1).resume();
            set.sentinels().get(2).resume();
            set.sentinels().get(0).kill();
            client.acquire("order", Checks.PATIENCE).close();
        }
    }

    @Test
    void sentinelsAreAskedByTheClockAndRefusalsNameTheirCause() throws Exception {
        try (RedisSentinelSet set = RedisSentinelSet.builder()
                .password("data-secret")
                .sentinelPassword("watch-secret")
                .downAfter(ofSeconds(30))
                .start()) {
            try (LockClient client = client(set.uri(), ofSeconds(500))) {
                long before = calls(set.sentinels().get(0), "sentinel");
                for (int i = 0; i < 300; i++) {
                    try (Lease lease = client.acquire("order", LEASE)) {
                        assertThat(lease.remaining()).isGreaterThan(ofSeconds(440));
                    }
                }
                assertThat(calls(set.sentinels().get(0), "sentinel") - before).isLessThan(10);
            }
            assertRefused(set.uri().replace("watch-secret", "bad-secret"), "WRONGPASS");
            assertRefused(set.uri().replace("data-secret", "bad-secret"), "WRONGPASS");
            assertRefused(set.uri().replaceFirst("\\?.*", ""), "NOAUTH");
            assertRefused(set.uri().replace("/" + set.masterName(), "/typo"), "No such master", "\"typo\"");
        }
    }

    private static List<String> twoNamesOf(RedisServer server) {
        return List.of("localhost:" + server.port(), server.host() + ":" + server.port());
    }

    private static void assertRefused(String uri, String... causes) {
        assertThatThrownBy(() -> LockClient.connect(uri).close())
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContainingAll(causes)
                .hasMessageNotContaining("secret");
    }
}
