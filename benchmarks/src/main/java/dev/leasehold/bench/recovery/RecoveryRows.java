package dev.leasehold.bench.recovery;

import static dev.leasehold.bench.harness.Target.reach;

import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Subject.Role;
import dev.leasehold.bench.harness.Target;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Each event with 5 clients beside the peers, and with 1,000 of ours alone: so many of theirs do not fit in one JVM. */
public final class RecoveryRows {
    private static final List<Target> TARGETS =
            List.of(reach(Outage.PAUSE, 2000), reach(Outage.LOST, 0), reach(Outage.SECOND_HOLDERS, 0));

    private static final int FEW = 5;
    private static final int MANY = 1000;

    private RecoveryRows() {}

    public static List<Row> rows() {
        return Stream.of(
                        rows("restart", "a restart with data", () -> Deployment.restart(true)),
                        rows("empty-restart", "a restart with no data", () -> Deployment.restart(false)),
                        rows("hidden-failover", "a failover behind a proxy", Deployment::hiddenFailover),
                        rows("sentinel-failover", "a Sentinel failover", Deployment::sentinelFailover),
                        rows("cluster-failover", "a Cluster failover", Deployment::clusterFailover),
                        List.of(membership(5), membership(1000)))
                .flatMap(List::stream)
                .toList();
    }

    private static List<Row> rows(String id, String event, Supplier<Deployment> redis) {
        List<Subject> all = List.of(
                subject(Subject.LEASEHOLD, Role.OURS, redis, Contender::leasehold),
                subject("redisson", Role.PEER, redis, Contender::redisson),
                subject("spring", Role.PEER, redis, Contender::spring));
        List<Subject> ours = List.of(Subject.experiment(Subject.LEASEHOLD, Role.OURS, unused -> {
            // A first run, in which the JVM compiles what all the clients share.
            measureCrowd(redis.get(), MANY);
            return measureCrowd(redis.get(), MANY);
        }));
        return List.of(
                new Row(id, event + " under 5 holders", all, Outage.METRICS, TARGETS, true),
                new Row(id + "-1000", event + " under 1,000 holders", ours, Outage.METRICS, TARGETS, true));
    }

    private static Subject subject(
            String name, Role role, Supplier<Deployment> redis, Function<Deployment, Contender> connect) {
        return Subject.experiment(name, role, unused -> {
            Deployment deployment = redis.get();
            return Outage.measure(deployment, index -> connect.apply(deployment), FEW);
        });
    }

    /** The last few holders are ordinary clients, and so is the one that asks. */
    private static Map<Metric, Double> measureCrowd(Deployment redis, int holders) throws Exception {
        return Outage.measure(
                redis, index -> index < holders - FEW ? Contender.ofCrowd(redis) : Contender.leasehold(redis), holders);
    }

    private static Row membership(int members) {
        Subject ours = Subject.experiment(
                Subject.LEASEHOLD, Role.OURS, endpoints -> MembershipCost.measure(endpoints, members));
        String title = "check-ins of %,d idle clients, and one more that locks once".formatted(members);
        return new Row("membership-" + members, title, List.of(ours), MembershipCost.METRICS, List.of(), true);
    }
}
