package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.redis.Failure;
import dev.leasehold.internal.redis.Link;
import dev.leasehold.internal.redis.Subscriber;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.World;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** For a long run, set {@code -Dschedules=N}. */
@Execution(ExecutionMode.SAME_THREAD)
class SimulationTest {
    /** A server that goes back to older data forgets invalidations, which no cache on it can make up for. */
    private static final Schedules FAULTS = Schedules.beyondGuarantees().without(Kind.RESTART_STALE, Kind.FAILOVER);

    @Test
    void anInvalidatedValueIsNeverServed() {
        Coverage coverage = new Harness(Topology::standalone, CacheWorkload::start)
                .check(FAULTS, Integer.getInteger("schedules", 40), 1);
        for (String reached :
                List.of("changes", "REDIS", "STALE", "LOADED", "SHARED", "AWAITED", "crashes", "messages repeated")) {
            assertThat(coverage.get(reached)).as(reached).isPositive();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "if e.owner ~= owner then return | e.leaseStamp = stamp if false then return",
                "e.leaseStamp == stamp, | stamp ~= '',"
            })
    void theSimulatorCatchesAStoreThatIgnoresItsLeaseOrItsStamp(String right, String wrong) {
        Function<World, Topology> mutant = world -> {
            String address = world.addServer("redis").address();
            return (environment, settings, links) ->
                    Topology.clientOf(environment, settings, new Rewriting(links.apply(address), right, wrong));
        };
        Schedules repeats = FAULTS.only(Kind.REPEAT).maxFaults(4);
        assertThatThrownBy(() -> new Harness(mutant, CacheWorkload::start).check(repeats, 300, 1))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isEqualTo(CacheWorkload.PROPERTY));
    }

    /** Changes scripts on their way to the server. */
    private record Rewriting(Link link, String right, String wrong) implements Link {
        @Override
        public void converse(Conversation conversation, boolean onThisThread) {
            link.converse(
                    new Conversation() {
                        @Override
                        public List<byte[][]> open(boolean newConnection) {
                            return rewrite(conversation.open(newConnection));
                        }

                        @Override
                        public List<byte[][]> next(List<Object> replies, boolean mayKeepThread) {
                            return rewrite(conversation.next(replies, mayKeepThread));
                        }

                        @Override
                        public void fail(Failure failure) {
                            conversation.fail(failure);
                        }

                        @Override
                        public boolean distrustsConnection() {
                            return conversation.distrustsConnection();
                        }
                    },
                    onThisThread);
        }

        private List<byte[][]> rewrite(List<byte[][]> commands) {
            for (byte[][] command : commands) {
                if (Text.string(command[0]).equals("EVAL")) {
                    command[1] = Text.bytes(Text.string(command[1]).replace(right, wrong));
                }
            }
            return commands;
        }

        @Override
        public String address() {
            return link.address();
        }

        @Override
        public void subscribe(byte[] channel, Subscriber subscriber) {
            link.subscribe(channel, subscriber);
        }

        @Override
        public void close() {
            link.close();
        }
    }
}
