package dev.leasehold.hosted;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.internal.transport.Link;
import dev.leasehold.simulation.ForwardingLink;
import dev.leasehold.spi.support.Text;
import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Ledger;
import dev.leasehold.testkit.sim.internal.SimServer;
import dev.leasehold.testkit.sim.internal.Topologies;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.World;
import dev.leasehold.topology.GreedyWorkload;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Client 0 has the worst sentinels that the rule allows: they list too many dead peers for a majority, are always in
 * its reach, and hear of each failover two lease times late. So only the replicas stand between it and a second holder.
 * The other clients follow a majority.
 */
class ReplicaConfirmationSimulationTest {
    private static final int RUNS = Integer.getInteger("schedules", 8);
    private static final Schedule ONE_FAILOVER =
            new Schedule(1, 3, Duration.ofSeconds(2), List.of(new Fault(Kind.SPLIT_FAILOVER, 3000, 0, 0, 500)));

    @Test
    void leasesStayExclusive() {
        Schedules failovers = Schedules.withinGuarantees()
                .only(Kind.SPLIT_FAILOVER, Kind.FAILOVER, Kind.PARTITION, Kind.CRASH, Kind.RESTART, Kind.RESTART_EMPTY);
        Coverage coverage = harness(true).check(failovers, RUNS, 1);
        assertThat(coverage.get("failovers")).isGreaterThan(RUNS / 2);
    }

    @Test
    void aClientThatAsksNoReplicaOverlaps() {
        harness(true).run(ONE_FAILOVER);
        assertThatThrownBy(() -> harness(false).run(ONE_FAILOVER))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isIn(Ledger.EXCLUSION, Ledger.TOKENS));
    }

    private static Harness harness(boolean honestReplicas) {
        return new Harness(
                world -> {
                    Topology real = Topologies.of(SimulatedTopology.SENTINEL).apply(world);
                    // To a client, a server that is no sentinel is as good as dead.
                    IntStream.rangeClosed(4, 6).forEach(i -> world.addServer("gone-" + i));
                    LateNews news = new LateNews(world, real);
                    return real.withLinks((environment, link) -> {
                        if (!environment.process().endsWith("client0")) {
                            return link;
                        }
                        if (link.address().startsWith("sentinel")) {
                            return new StandIn(link, command -> news.answer(link.address(), command[1]));
                        }
                        return honestReplicas ? link : new StandIn(link, command -> news.allFollow(link.address()));
                    });
                },
                GreedyWorkload::start);
    }

    private static final class LateNews {
        private final World world;
        private final Topology real;
        private SimServer named;
        private long rightAt;

        LateNews(World world, Topology real) {
            this.world = world;
            this.real = real;
            named = real.primaries().get(0);
        }

        SimServer primary() {
            SimServer actual = real.primaries().get(0);
            if (actual == named
                    || world.now() - rightAt > 2 * world.schedule().leaseTime().toNanos()) {
                named = actual;
                rightAt = world.now();
            }
            return named;
        }

        Object answer(String sentinel, byte[] question) {
            String self = sentinel.replaceFirst(":.*", "");
            return switch (Text.string(question)) {
                case "MYID" -> Text.bytes(self);
                case "SENTINELS" -> listed("(sentinel|gone).*", self);
                case "REPLICAS" -> listed("redis.*", primary().name());
                default -> words(primary().name(), "6379");
            };
        }

        /** The planted bug: each server says that nothing has changed. */
        Object allFollow(String server) {
            return Text.bytes(
                    "role:" + (server.equals(primary().address()) ? "master" : "slave") + "\r\nmaster_replid:x");
        }

        private List<List<byte[]>> listed(String names, String except) {
            return world.servers().stream()
                    .map(SimServer::name)
                    .filter(name -> name.matches(names) && !name.equals(except))
                    .map(name -> words("ip", name, "port", "6379", "runid", name))
                    .toList();
        }

        private static List<byte[]> words(String... words) {
            return Stream.of(words).map(Text::bytes).toList();
        }
    }

    /** Answers questions about the primary in place of a server. */
    private static final class StandIn extends ForwardingLink {
        private final Function<byte[][], Object> answers;

        StandIn(Link real, Function<byte[][], Object> answers) {
            super(real);
            this.answers = answers;
        }

        @Override
        public void converse(Conversation question, boolean onThisThread) {
            if (question.getClass().getPackageName().endsWith(".topology")) {
                question.next(question.open(false).stream().map(answers).toList(), false);
            } else {
                real.converse(question, onThisThread);
            }
        }
    }
}
