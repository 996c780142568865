package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.EventSchedules;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Topologies;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.WrongLua;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** For a long run, set {@code -Dschedules=N}. */
@Execution(ExecutionMode.SAME_THREAD)
class SimulationTest {
    private static final Schedules FAULTS = Schedules.beyondGuarantees();

    @Test
    void anInvalidatedValueIsNeverServed() {
        Coverage coverage = new Harness(Topology::standalone, CacheWorkload::start)
                .check(FAULTS, Integer.getInteger("schedules", 120), 1);
        for (String reached :
                List.of("changes", "REDIS", "STALE", "LOADED", "SHARED", "AWAITED", "crashes", "messages repeated")) {
            assertThat(coverage.get(reached)).as(reached).isPositive();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"STANDALONE", "SENTINEL", "CLUSTER"})
    void norAroundRollbacksEvictionAndAFullServer(SimulatedTopology topology) {
        Coverage coverage = new Harness(Topologies.of(topology), CacheWorkload::start)
                .check(
                        seed -> withAcknowledgingReplicasPromoted(topology, seed),
                        Integer.getInteger("schedules", 8),
                        1);
        assertThat(coverage.get("changes")).isPositive();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "if e.owner ~= owner then | e.leaseStamp = stamp if false then",
                "e.leaseStamp == stamp, | true,",
                "changedAt[index] <= known | true"
            })
    void theSimulatorCatchesAStoreThatIgnoresItsLeaseItsStampOrLaterChanges(String right, String wrong) {
        WrongLua mutant = new WrongLua(Map.of(right, wrong));
        Schedules repeats = FAULTS.only(Kind.REPEAT).maxFaults(4);
        assertThatThrownBy(() -> new Harness(mutant::standalone, CacheWorkload::start).check(repeats, 300, 1))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isEqualTo(CacheWorkload.PROPERTY));
    }

    /**
     * A hidden failover installs a copy that no replica has. Where there are replicas, that is like promoting one that
     * did not acknowledge a change, which the cache learns of only from the client that made it or from a push, and
     * these schedules lose both. So it is made plain.
     */
    private static Schedule withAcknowledgingReplicasPromoted(SimulatedTopology topology, long seed) {
        Schedule hostile = EventSchedules.hostile(topology, seed);
        List<Fault> faults = hostile.faults().stream()
                .map(fault -> fault.kind() == Kind.HIDDEN_FAILOVER && topology != SimulatedTopology.STANDALONE
                        ? new Fault(Kind.FAILOVER, fault.atMillis(), fault.client(), fault.server(), fault.amount())
                        : fault)
                .toList();
        return new Schedule(seed, hostile.clients(), hostile.leaseTime(), faults);
    }
}
