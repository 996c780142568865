package dev.leasehold.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Scenario;
import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulatedProcess;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.Simulator;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The filter, the local level and the flusher, as an application uses them, under rollback, eviction and a full server.
 * For a long run, set {@code -Dschedules=N}.
 */
@Execution(ExecutionMode.SAME_THREAD)
class ApplicationSimulationTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 2);
    private static final long FIRST_SEED = Long.getLong("seed", 1);
    private static final String NOTHING_OLD = "no read is older than an acknowledged change";
    private static final String NO_REVERT = "no row goes back to an earlier write";
    private static final Duration LOCAL_BOUND = Duration.ofMillis(1010);
    private static final Schedules FAULTS = Schedules.withinGuarantees()
            .leaseTime(Duration.ofSeconds(2))
            .without(Kind.SERVER_CLOCK_JUMP, Kind.PAUSE_AT_CALL);

    @ParameterizedTest
    @EnumSource(names = {"STANDALONE", "SENTINEL", "CLUSTER"})
    void noLevelAndNoFilterHidesAnAcknowledgedChange(SimulatedTopology topology) {
        // Redis closes a subscriber's connection rather than skip a message, and the local level relies on that.
        Schedules faults =
                Schedules.withinGuarantees().leaseTime(Duration.ofSeconds(2)).without(Kind.LOSE_NOTIFICATIONS);
        if (topology != SimulatedTopology.STANDALONE) {
            // As in SimulationTest.withAcknowledgingReplicasPromoted.
            faults = faults.without(Kind.HIDDEN_FAILOVER);
        }
        Simulator.of(run -> readers(run, true)).topology(topology).check(faults, SCHEDULES, FIRST_SEED);
    }

    @ParameterizedTest
    @EnumSource(names = {"STANDALONE", "SENTINEL", "CLUSTER"})
    void noRowGoesBack(SimulatedTopology topology) {
        Simulator.of(run -> flushers(run, true, false)).topology(topology).check(FAULTS, SCHEDULES, FIRST_SEED);
    }

    @ParameterizedTest
    @EnumSource(names = {"SENTINEL", "CLUSTER"})
    void noAcknowledgedWriteIsLostWhereThereAreReplicas(SimulatedTopology topology) {
        Schedules faults = FAULTS.only(Kind.FAILOVER, Kind.SPLIT_FAILOVER, Kind.EVICT_VOLATILE, Kind.FULL, Kind.CRASH);
        Simulator.of(run -> flushers(run, true, true)).topology(topology).check(faults, SCHEDULES, FIRST_SEED);
    }

    @Test
    void theSimulatorCatchesAWriterThatIgnoresVersionsAndAChangeThatIsNotInvalidated() {
        assertThatThrownBy(() -> Simulator.of(run -> flushers(run, false, false))
                        .check(FAULTS.only(Kind.RESTART_STALE).maxFaults(3), 100))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isEqualTo(NO_REVERT));
        assertThatThrownBy(() -> Simulator.of(run -> readers(run, false))
                        .check(FAULTS.only(Kind.REPEAT).maxFaults(1), 1))
                .isInstanceOfSatisfying(
                        SimulationFailure.class,
                        failure -> assertThat(failure.property()).isEqualTo(NOTHING_OLD));
    }

    /** A row's value counts its updates. One change in three inserts a new row. */
    private static void readers(Scenario.Run run, boolean invalidates) {
        Table table = new Table();
        List<Acknowledged> changes = new ArrayList<>();
        List<String> wrong = new ArrayList<>();
        run.everyProcess(process -> {
            String key = process.random().nextInt(3) == 0
                    ? "new" + changes.size()
                    : "hot" + process.random().nextInt(2);
            GuardedCache<String> cache = cache(process, table, false);
            long value = process.remote(Database.class, table).update(key);
            if (invalidates) {
                cache.invalidate(key);
            }
            changes.add(new Acknowledged(key, value, run.clock().instant()));
        });
        run.everyProcess(process -> {
            for (int i = 0; i < 4 && !changes.isEmpty(); i++) {
                boolean local = i % 2 == 0;
                GuardedCache<String> cache = cache(process, table, local);
                Acknowledged change =
                        changes.get(changes.size() - 1 - process.random().nextInt(Math.min(changes.size(), 8)));
                boolean binds = !local
                        || change.at().plus(LOCAL_BOUND).isBefore(run.clock().instant());
                long value = cache.get(change.key()).map(Long::parseLong).orElse(0L);
                if (binds && value < change.value()) {
                    wrong.add((local ? "the local level" : "Redis") + " gave " + value + " after " + change);
                }
                process.sleep(Duration.ofMillis(process.random().nextInt(400)));
            }
        });
        run.invariant(NOTHING_OLD, () -> {
            assertThat(wrong).isEmpty();
            return true;
        });
    }

    private static GuardedCache<String> cache(SimulatedProcess process, Table table, boolean local) {
        return process.once("cache " + local, () -> {
            Database database = process.remote(Database.class, table);
            GuardedCacheBuilder<String> builder = GuardedCache.builder(process.locks(), "rows", Codec.utf8())
                    .bloomFilter(100, 0.01, keys -> database.keys().forEach(keys))
                    .loader(key -> database.find(key).map(String::valueOf));
            return (local ? builder.localCache(100) : builder).build();
        });
    }

    /** Each process writes rising numbers to a key of its own. */
    private static void flushers(Scenario.Run run, boolean checksVersions, boolean losesNothing) {
        Table table = new Table();
        AtomicLong numbers = new AtomicLong();
        Map<String, Long> acknowledged = new TreeMap<>();
        Function<SimulatedProcess, WriteBehind<String>> writes = process -> process.once("writes", () -> {
            Database database = process.remote(Database.class, table);
            GuardedCache<String> cache =
                    GuardedCache.builder(process.locks(), "rows", Codec.utf8()).build();
            return WriteBehind.builder(process.locks(), cache, Codec.utf8()).start(changes -> {
                for (WriteBehind.Change<String> change : changes) {
                    long value = Long.parseLong(change.value().orElseThrow());
                    database.save(change.key(), value, checksVersions ? change.version() : numbers.incrementAndGet());
                }
            });
        });
        run.onStart(process -> assertThat(writes.apply(process)).isNotNull());
        run.everyProcess(process -> {
            String key = process.once("key", () -> "key" + numbers.incrementAndGet());
            for (int i = 0; i < 4; i++) {
                long value = numbers.incrementAndGet();
                writes.apply(process).put(key, Long.toString(value));
                acknowledged.put(key, value);
                process.sleep(Duration.ofMillis(process.random().nextInt(500)));
            }
        });
        run.invariant(NO_REVERT, () -> !table.reverted);
        if (losesNothing) {
            run.atEnd(
                    "every acknowledged write reaches the database",
                    () -> acknowledged.keySet().stream()
                            .allMatch(key -> table.find(key).orElse(0L) >= acknowledged.get(key)));
        }
    }

    private record Acknowledged(String key, long value, Instant at) {}

    interface Database {
        long update(String key);

        Optional<Long> find(String key);

        List<String> keys();

        void save(String key, long value, long version);
    }

    private static final class Table implements Database {
        private final Map<String, Long> rows = new TreeMap<>();
        private final Map<String, Long> versions = new HashMap<>();
        boolean reverted;

        @Override
        public long update(String key) {
            return rows.merge(key, 1L, Long::sum);
        }

        @Override
        public Optional<Long> find(String key) {
            return Optional.ofNullable(rows.get(key));
        }

        @Override
        public List<String> keys() {
            return List.copyOf(rows.keySet());
        }

        @Override
        public void save(String key, long value, long version) {
            if (version > versions.getOrDefault(key, 0L)) {
                versions.put(key, version);
                reverted |= value < rows.getOrDefault(key, 0L);
                rows.put(key, value);
            }
        }
    }
}
