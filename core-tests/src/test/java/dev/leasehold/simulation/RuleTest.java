package dev.leasehold.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Ledger;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The start of the long run on each topology, and the proof that it would notice a mistake in the rule. */
class RuleTest {
    private static final int SCHEDULES = 60;
    private static final int SEARCH_LIMIT = 20_000;

    @ParameterizedTest
    @EnumSource
    void holdsOn(SimulatedTopology topology) {
        Coverage total = new Coverage();
        for (long seed = 1; seed <= SCHEDULES; seed++) {
            Workload workload = Workload.of(topology, seed);
            workload.on(topology)
                    .check(each -> workload.schedule(topology, each), 1, seed)
                    .all()
                    .forEach(total::add);
        }

        assertThat(total.all())
                .containsKeys("grants", "losses", "restarts", "failovers", "keys evicted", "full servers", "pauses");
        assertThat(total.get("slots moved") > 0).isEqualTo(topology == SimulatedTopology.CLUSTER);
    }

    /** The newcomer has only seen the server closed when the gate is evicted again, and the holder is away. */
    @Test
    void aGateThatIsEvictedTwiceStaysClosed() {
        List<Fault> faults = List.of(
                new Fault(Kind.PAUSE, 1000, 0, 0, 2500),
                new Fault(Kind.EVICT_ANY, 1000, 0, 0, 1200),
                new Fault(Kind.JOIN, 1001, 1, 0, 0));

        Workload.MUTEX
                .on(SimulatedTopology.STANDALONE)
                .check(seed -> new Schedule(seed, 2, Duration.ofSeconds(4), faults), 30, 1);
    }

    /** The replica still has the record of a lease that was released, and its node grants nothing afterwards. */
    @Test
    void recordsThatOlderDataBringsBackAreSwept() {
        List<Fault> faults =
                List.of(new Fault(Kind.CRASH, 14_800, 3, 0, 0), new Fault(Kind.FAILOVER, 22_000, 0, 4, 3000));

        Workload.NEAR_FAULTS.on(SimulatedTopology.REDLOCK).run(new Schedule(1082, 4, Duration.ofSeconds(10), faults));
    }

    /**
     * In the first, the policy changes after a ledger was evicted. In the second, a newcomer keeps its copy of a list that
     * only it was on, and the gate is evicted while the others rebuild theirs.
     */
    @ParameterizedTest
    @ValueSource(longs = {30_738, 37_666})
    void permitsStayExclusiveWhereAClusterEvictsItsBookkeeping(long seed) {
        SimulatedTopology cluster = SimulatedTopology.CLUSTER;
        Workload.PERMITS.on(cluster).run(Workload.PERMITS.schedule(cluster, seed));
    }

    @ParameterizedTest
    @EnumSource
    void theLongRunFinds(RuleBug bug) {
        Harness planted = bug.planted();
        List<String> safety = List.of(Ledger.EXCLUSION, Ledger.TOKENS);

        Schedule telling = LongStream.rangeClosed(1, SEARCH_LIMIT)
                .mapToObj(seed -> bug.workload().schedule(bug.topology, seed))
                .filter(bug::mayShowIn)
                .filter(schedule -> {
                    String broken = planted.brokenBy(schedule, new Coverage());
                    assertThat(bug.lua.tookRoot() || schedule.seed() < 500)
                            .as("a script has the text that the bug replaces")
                            .isTrue();
                    return safety.contains(broken);
                })
                .findFirst()
                .orElseThrow(() -> new AssertionError("No seed up to " + SEARCH_LIMIT + " finds " + bug));

        System.out.println(bug + " is found by seed " + telling.seed());
        bug.workload().on(bug.topology).run(telling);
    }
}
