package dev.leasehold.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.internal.transport.Link;
import dev.leasehold.simulation.ForwardingLink;
import dev.leasehold.spi.Failure;
import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Ledger;
import dev.leasehold.testkit.sim.internal.LockWorkload;
import dev.leasehold.testkit.sim.internal.Topologies;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.World;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SentinelSimulationTest {
    private static final int RUNS = Integer.getInteger("schedules", 30);
    private static final Schedule ONE_FAILOVER =
            new Schedule(1, 3, Duration.ofSeconds(2), List.of(new Fault(Kind.SPLIT_FAILOVER, 3000, 0, 0, 500)));

    @Test
    void leasesStayExclusiveThroughSplitBrainFailovers() {
        Schedules failovers = Schedules.withinGuarantees()
                .only(Kind.SPLIT_FAILOVER, Kind.PARTITION, Kind.CRASH, Kind.CLIENT_CLOCK_RATE, Kind.SERVER_CLOCK_RATE);
        Coverage coverage = greedy(link -> link).check(failovers, RUNS, 1);
        assertThat(coverage.get("failovers")).isGreaterThan(RUNS / 2);
    }

    @Test
    void leasesStayExclusiveUnderEveryOtherFaultToo() {
        Schedules all = Schedules.withinGuarantees();
        Harness harness = new Harness(Topologies.of(SimulatedTopology.SENTINEL), LockWorkload::start);
        assertThat(harness.check(all, RUNS, 1).get("restarts")).isPositive();
    }

    @Test
    void leasesStayExclusiveWhenAPrimaryRestartsEmptyOrStale() {
        Schedules restarts = Schedules.withinGuarantees()
                .only(
                        Kind.RESTART_EMPTY,
                        Kind.RESTART_STALE,
                        Kind.CRASH,
                        Kind.SPLIT_FAILOVER,
                        Kind.PARTITION,
                        Kind.SERVER_CLOCK_RATE);
        assertThat(greedy(link -> link).check(restarts, RUNS / 2, 1).get("restarts"))
                .isGreaterThan(RUNS / 4);
    }

    @ParameterizedTest
    @EnumSource(names = {"RESTART", "RESTART_EMPTY"})
    void aRestartRightAfterThePromotionDoesNotShortenTheQuietTime(Kind restart) {
        List<Fault> faults =
                List.of(new Fault(Kind.SPLIT_FAILOVER, 2500, 0, 0, 500), new Fault(restart, 3001, 0, 1, 1));
        for (int seed = 1; seed <= 3; seed++) {
            greedy(link -> link).run(new Schedule(seed, 3, Duration.ofSeconds(10), faults));
        }
    }

    @Test
    void aClientThatDoesNotConfirmItsPrimaryOverlaps() {
        greedy(link -> link).run(ONE_FAILOVER);
        assertThatThrownBy(() -> greedy(AskedOnce::new).run(ONE_FAILOVER))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isIn(Ledger.EXCLUSION, Ledger.TOKENS));
    }

    private static Harness greedy(UnaryOperator<Link> toSentinel) {
        return new Harness(world -> tampered(world, toSentinel), GreedyWorkload::start);
    }

    /** {@code toSentinel} may tamper with client 0's links to the sentinels. */
    private static Topology tampered(World world, UnaryOperator<Link> toSentinel) {
        Topology real = Topologies.of(SimulatedTopology.SENTINEL).apply(world);
        return real.withLinks((environment, link) ->
                environment.process().endsWith("client0") && link.address().startsWith("sentinel")
                        ? toSentinel.apply(link)
                        : link);
    }

    /** Asks a sentinel once, and repeats that answer from then on. */
    private static final class AskedOnce extends ForwardingLink {
        private List<Object> firstAnswer = List.of();

        AskedOnce(Link real) {
            super(real);
        }

        @Override
        public void converse(Conversation question, boolean onThisThread) {
            if (!firstAnswer.isEmpty()) {
                question.open(true);
                question.next(firstAnswer, false);
                return;
            }
            Conversation recorded = new Conversation() {
                @Override
                public List<byte[][]> open(boolean newConnection) {
                    return question.open(newConnection);
                }

                @Override
                public List<byte[][]> next(List<Object> replies, boolean mayKeepThread) {
                    firstAnswer = replies;
                    return question.next(replies, mayKeepThread);
                }

                @Override
                public void fail(Failure failure) {
                    question.fail(failure);
                }

                @Override
                public boolean distrustsConnection() {
                    return false;
                }
            };
            real.converse(recorded, onThisThread);
        }
    }
}
