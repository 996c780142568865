package dev.leasehold.topology;

import static dev.leasehold.topology.Checks.assertClosed;
import static dev.leasehold.topology.Checks.assertGrantsAtOnce;
import static dev.leasehold.topology.Checks.assertSurvives;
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
import dev.leasehold.testkit.FaultProxy;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A server that replaced another waits out its leases, and no other server waits. */
@Execution(ExecutionMode.CONCURRENT)
class RestartTest {
    private static final Duration LEASE = ofSeconds(4);
    private static final Duration LONG = ofSeconds(60);

    @ParameterizedTest
    @ValueSource(strings = {"+@all", "+@all -info"})
    void anEmptyRestartGivesNoSecondHolder(String commands) throws Exception {
        String option = commands.contains("-info") ? "?allowUnprovenServer=true" : "";
        try (RedisServer redis = RedisServer.builder()
                        .user("app", "pw", "~* &*", commands)
                        .start();
                LockClient holder = client(redis.uri() + option, LEASE);
                LockClient rival = client(redis.uri() + option, LEASE)) {
            Lease first = holder.acquire("order", LEASE, LockOptions.fixedLease(LEASE));
            redis.restartEmpty();
            takeOver(first, rival);
        }
    }

    /** The counter is set by hand, as a server whose clock is an hour ahead would have left it. */
    @Test
    void tokensThatAreAheadOfTheClockGrowAfterTheCounterIsLostAgain() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient client = client(redis.uri(), LEASE)) {
            long ahead = tokenOfNextLease(client) + Duration.ofHours(1).toNanos() / 1000;
            redis.command("SET", "lock:~lh:token", Long.toString(ahead));
            long beforeRestart = tokenOfNextLease(client);
            redis.restartEmpty();
            long afterRestart = tokenOfNextLease(client);
            redis.command("DEL", "lock:~lh:token");

            assertThat(List.of(ahead, beforeRestart, afterRestart, tokenOfNextLease(client)))
                    .isSorted()
                    .doesNotHaveDuplicates();
        }
    }

    private static long tokenOfNextLease(LockClient client) throws Exception {
        try (Lease lease = client.acquire("order", LONG)) {
            return lease.token();
        }
    }

    @Test
    void anIdleClientTellsAnEmptyServerSoThatNewClientsWaitToo() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient holder = client(redis.uri(), LEASE)) {
            Lease first = holder.acquire("order", LEASE, LockOptions.fixedLease(LEASE));
            redis.restartEmpty();
            await().until(() -> Objects.equals(redis.command("EXISTS", "lock:~lh:gate"), 1L));
            try (LockClient newcomer = client(redis.uri(), ofMillis(500))) {
                takeOver(first, newcomer);
            }
        }
    }

    @Test
    void aRestartFromAnOldSnapshotShowsToANewClientWithAShorterLease() throws Exception {
        try (RedisServer redis = RedisServer.start();
                FaultProxy proxy = FaultProxy.to(redis);
                LockClient holder = client(proxy.uri(), LEASE)) {
            redis.command("SAVE");
            Lease first = holder.acquire("order", LEASE);
            proxy.drop();
            redis.restart();
            assertThat(redis.command("GET", "lock:order")).isNull();
            try (LockClient newcomer = client(redis.uri(), ofMillis(500))) {
                takeOver(first, newcomer);
            }
        }
    }

    @Test
    void aDayLongLeaseDelaysOtherNamesByOneLeaseTimeAtMost() throws Exception {
        try (RedisServer redis = RedisServer.builder().persistent().start();
                FaultProxy proxy = FaultProxy.to(redis);
                LockClient holder = client(proxy.uri(), ofMillis(500))) {
            Lease lease = holder.acquire("order", LEASE, LockOptions.fixedLease(Duration.ofDays(1)));
            proxy.drop();
            redis.restart();
            try (LockClient newcomer = client(redis.uri(), ofMillis(500))) {
                newcomer.acquire("free", LEASE).close();
                assertThat(lossOf(lease)).isEqualTo(LossReason.EXPIRED);
                assertThat(newcomer.tryAcquire("order"))
                        .as("its key keeps its long expiry")
                        .isEmpty();
            }
        }
    }

    @Test
    void aNewClientThatIsFirstAtAnEmptyServerWaitsForAHolderThatIsCutOff() throws Exception {
        try (RedisServer redis = RedisServer.start();
                FaultProxy proxy = FaultProxy.to(redis);
                LockClient holder = client(proxy.uri(), LEASE)) {
            Lease first = holder.acquire("order", LEASE);
            proxy.drop();
            redis.restartEmpty();
            try (LockClient newcomer = client(redis.uri(), LEASE);
                    Lease second = newcomer.tryAcquire("order").orElseThrow()) {
                assertThat(first.isValid()).isFalse();
                assertThat(second.token()).isGreaterThan(first.token());
            }
        }
    }

    @Test
    void aClientThatAcceptsTheRiskDoesNotWaitAtAnEmptyServer() {
        try (RedisServer redis = RedisServer.start()) {
            redis.restartEmpty();
            try (LockClient client = client(redis.uri() + "?allowUnprovenServer=true", Duration.ofDays(1))) {
                assertGrantsAtOnce(client, "order");
            }
        }
    }

    @Test
    void aServerThatShowsNoIdentityIsRefusedWithTheSettingThatAcceptsIt() {
        try (RedisServer redis =
                RedisServer.builder().user("app", "pw", "~* &* +@all -info").start()) {
            assertThatThrownBy(() -> LockClient.connect(redis.uri()))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContainingAll("INFO", "allowUnprovenServer");
        }
    }

    @Test
    void aHolderSurvivesARestartThatLosesNothing() throws Exception {
        try (RedisServer redis = RedisServer.builder().persistent().start();
                LockClient holder = client(redis.uri(), ofSeconds(6));
                Lease lease = holder.acquire("order", LEASE)) {
            redis.restart();
            assertClosed(holder, "free");
            assertSurvives(lease);
        }
    }

    @Test
    void aFreshServerAFlushAndANewReplicaCauseNoWait() {
        try (RedisServer redis = RedisServer.start();
                RedisServer replica = RedisServer.start();
                LockClient client = client(redis.uri(), LONG)) {
            assertGrantsAtOnce(client, "order");
            redis.command("FLUSHALL");
            assertBothGrantAfterReconnecting(redis, client);
            replica.command("REPLICAOF", redis.host(), "" + redis.port());
            await().until(() -> replica.info("master_link_status").equals("up"));
            assertBothGrantAfterReconnecting(redis, client);
        }
    }

    /** The first replica changes the replication id, and the promotion is older than all that the client knows. */
    @Test
    void aNewReplicaCausesNoWaitAtAServerThatWasOnceToldToBeThePrimary() {
        try (RedisServer redis = RedisServer.start();
                RedisServer replica = RedisServer.start()) {
            redis.command("REPLICAOF", "NO", "ONE");
            try (LockClient client = client(redis.uri() + "?allowUnprovenServer=true", LONG)) {
                assertGrantsAtOnce(client, "order");
                String term = redis.info("master_replid");
                replica.command("REPLICAOF", redis.host(), "" + redis.port());
                await().until(() -> !redis.info("master_replid").equals(term));
                assertGrantsAtOnce(client, "order");
            }
        }
    }

    @Test
    void aClientThatCannotSeeTheCountOfPromotionsDoesNotMakeOthersCloseTheServer() throws Exception {
        try (RedisServer redis = RedisServer.start()) {
            redis.command("ACL SETUSER narrow on >pw ~* &* +@all -info +info|server +info|replication".split(" "));
            redis.command("REPLICAOF", "NO", "ONE");
            try (LockClient client = client(redis.uri() + "?allowUnprovenServer=true", LONG)) {
                assertGrantsAtOnce(client, "order");
                Object round = redis.command("HGET", "lock:~lh:gate", "round");
                try (LockClient narrow = client("redis://narrow:pw@" + redis.host() + ":" + redis.port(), LONG)) {
                    narrow.acquire("order", LEASE).close();
                    await().during(ofSeconds(2))
                            .until(() -> Objects.equals(redis.command("HGET", "lock:~lh:gate", "round"), round));
                }
            }
        }
    }

    /** The key is set by hand, as a holder from before a failover and back would have left it on the old primary. */
    @Test
    void aLeaseReplacesALeftoverAtAPrimaryThatIsPromotedAgain() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient holder = client(redis.uri(), LONG);
                Lease lease = holder.acquire("order", LEASE)) {
            Object owner = redis.command("GET", "lock:order");
            redis.command("SET", "lock:order", "an earlier holder", "PX", "60000");
            redis.command("REPLICAOF", "NO", "ONE");

            await().until(() -> !lease.isValid() || Objects.equals(redis.command("GET", "lock:order"), owner));
            lease.ensureValid();
            holder.acquire("free", LEASE).close();
        }
    }

    @Test
    void aReplicaPromotedAtItsOwnAddressWaitsHoweverOldItIs() throws Exception {
        try (RedisServer redis = RedisServer.start();
                RedisServer replica = RedisServer.builder()
                        .config("replicaof", redis.host(), "" + redis.port())
                        .start()) {
            await().until(() -> replica.info("master_link_status").equals("up"));
            replica.command("REPLICAOF", "NO", "ONE");
            try (LockClient newcomer = LockClient.builder()
                    .uri(replica.uri())
                    .leaseTime(LONG)
                    .connectLazily()
                    .build()) {
                assertClosed(newcomer, "order");
            }
        }
    }

    private static void assertBothGrantAfterReconnecting(RedisServer redis, LockClient client) {
        redis.command("CLIENT", "KILL", "TYPE", "normal");
        assertGrantsAtOnce(client, "order");
        try (LockClient newcomer = client(redis.uri(), LONG)) {
            assertGrantsAtOnce(newcomer, "order");
        }
    }
}
