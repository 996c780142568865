package dev.leasehold.soak;

import dev.leasehold.testkit.FaultProxy;
import dev.leasehold.testkit.RedisSentinelSet;
import dev.leasehold.testkit.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** A primary, a replica and three sentinels. A partition leaves the first worker on the old primary's side. */
final class SentinelDeployment extends Deployment {
    /**
     * A sentinel can take a second to reconnect. With less than this, a reset of connections can set off two failovers in
     * a row, and the primary in between has no replica to keep what it acknowledges.
     */
    private static final Duration DOWN_AFTER = Duration.ofSeconds(2);

    private final RedisSentinelSet set =
            RedisSentinelSet.builder().downAfter(DOWN_AFTER).start();

    SentinelDeployment(Duration leaseTime) {
        super(leaseTime);
    }

    @Override
    List<String> uris(int seat) {
        return List.of(seat == 0 ? set.isolatedUri() : set.uri());
    }

    @Override
    List<RedisServer> primaries() {
        set.awaitSettled();
        return List.of(set.primary());
    }

    @Override
    List<Fault> dataLosses() {
        return List.of(flush(), new Fault("crash failover", this::crash));
    }

    @Override
    List<Fault> disruptions() {
        return List.of(
                reset(),
                new Fault("lost reply", random -> loseReplies(link())),
                new Fault("lost request", random -> loseRequests(link())),
                new Fault("late request", random -> delayRequests(link(), random)),
                new Fault("partition", random -> {
                    set.awaitFailover(set.partitionPrimary());
                    outage(random);
                    set.heal();
                    set.awaitSettled();
                }),
                new Fault("server freeze", random -> {
                    stall(primaries(), random);
                    set.awaitSettled();
                }),
                new Fault("planned failover", random -> {
                    set.failover();
                    set.awaitSettled();
                }));
    }

    @Override
    public void close() {
        set.close();
    }

    private void crash(Random random) throws InterruptedException {
        RedisServer old = set.primary();
        // The replica misses the last grants, as it would behind a slow link.
        set.cutReplication();
        Thread.sleep(random.nextLong(leaseMillis / 4));
        old.kill();
        set.heal();
        set.awaitFailover(old);
        old.restart();
        set.awaitSettled();
    }

    private List<FaultProxy> link() {
        return List.of(set.proxy(set.primary()));
    }
}
