package dev.leasehold.lock;

import static dev.leasehold.lock.Waits.eventually;
import static dev.leasehold.lock.Waits.failureOf;
import static dev.leasehold.lock.Waits.inThread;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.leasehold.LockClient;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.spi.Lua;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A request that is to be answered only once a replica has it. */
@Execution(CONCURRENT)
class ReplicatedRequestTest extends Rig {
    private static final String SOURCE = "for _, key in ipairs(KEYS) do redis.call('SET', key, 'v') end return 1";
    private static final Operation SET = operation(SOURCE);

    @Test
    void itWaitsForTheReplicaAndHoldsUpNoOtherRequest() throws Exception {
        RedisServer replica = addReplica();
        LockClient client = client(builder -> builder.commandTimeout(ofSeconds(2)));
        assertThat(write(client, "first", true).isOnReplica()).isTrue();
        assertThat(replica.command("GET", "first")).isEqualTo("v");

        replica.freeze();
        CompletableFuture<Request> waiting = inThread(() -> write(client, "second", true));
        eventually(() -> assertThat(redis().info("blocked_clients")).isEqualTo("1"));
        take(client).close();
        write(client, "plain", false);
        assertThat(waiting).isNotDone();
        assertThat(failureOf(waiting))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("replicas");
        replica.resume();
    }

    @Test
    void withNoReplicaOrOneThatIsStillSyncingItIsAnsweredWithoutWaiting() {
        redis().command("CONFIG", "SET", "repl-diskless-sync", "yes");
        redis().command("CONFIG", "SET", "repl-diskless-sync-delay", "60");
        closeLater(RedisServer.start()).command("REPLICAOF", redis().host(), "" + redis().port());
        eventually(() -> assertThat(redis().info("connected_slaves")).isEqualTo("1"));
        assertThat(write(client(), "k", true).isOnReplica()).isFalse();
        assertThat(redis().command("INFO", "commandstats").toString()).doesNotContain("cmdstat_wait");
    }

    @Test
    void whereWaitIsDeniedItIsAskedOnceAndTheRequestsAreAnswered() {
        addReplica();
        redis().command("ACL", "SETUSER", "default", "-wait");
        LockClient client = client();
        assertThat(write(client, "first", true).isOnReplica()).isFalse();
        write(client, "second", true);
        assertThat(redis().info("cmdstat_wait")).contains("rejected_calls=1,");
    }

    @Test
    void withReplicaAcksAndNoReplicaItFails() {
        LockClient client = client(builder -> builder.replicaAcks(1).commandTimeout(Duration.ofMillis(400)));
        write(client, "plain", false);
        assertThat(failureOf(inThread(() -> write(client, "k", true))))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("required replicas");
    }

    /** In that time they could have named another primary, and then this one again. */
    @Test
    void aConfirmedReadThatWaitedLongForTheSentinelsIsMadeAgain() throws Exception {
        RedisSentinelSet set =
                closeLater(RedisSentinelSet.builder().downAfter(ofSeconds(60)).start());
        RedisServer primary = set.primary();
        LockClient client = client(builder -> builder.uri(set.uri()).commandTimeout(ofSeconds(20)));
        Operation count = operation("return redis.call('INCR', KEYS[1])");
        set.sentinels().forEach(RedisServer::freeze);
        CompletableFuture<Reply> waiting;
        long answered = 0;
        // The sentinels' last word is good for a while.
        for (; ; answered++) {
            waiting = inThread(() -> client.spi()
                    .<Reply>request(
                            "count",
                            done -> client.spi()
                                    .redis("test")
                                    .send(new Request(count, new byte[][] {Text.bytes("reads")}, new byte[0][], done)
                                            .confirmed())));
            try {
                waiting.get(500, TimeUnit.MILLISECONDS);
            } catch (TimeoutException needsTheSentinels) {
                break;
            }
        }
        primary.command("INCRBY", "reads", "1000000");
        set.sentinels().forEach(RedisServer::resume);

        assertThat((Long) waiting.get().value()).isGreaterThan(1_000_000 + answered);
    }

    private static Operation operation(String source) {
        return Operation.of(Script.of(Lua.read("test", new ByteArrayInputStream(Text.bytes(source)))), 0);
    }

    private RedisServer addReplica() {
        redis().command("CONFIG", "SET", "repl-diskless-sync-delay", "0");
        RedisServer replica = closeLater(RedisServer.start());
        replica.command("REPLICAOF", redis().host(), "" + redis().port());
        eventually(() -> {
            redis().command("SET", "synced", "yes");
            assertThat(redis().command("INFO", "replication").toString()).containsPattern("state=online,offset=[1-9]");
        });
        return replica;
    }

    private static Request write(LockClient client, String key, boolean replicated) {
        AtomicReference<Request> last = new AtomicReference<>();
        client.spi().<Reply>request("write", done -> {
            Request request = new Request(SET, new byte[][] {Text.bytes(key)}, new byte[0][], done);
            last.set(request);
            client.spi().redis("test").send(replicated ? request.replicated() : request);
        });
        return last.get();
    }
}
