package dev.leasehold.simulation;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.Ledger;
import dev.leasehold.testkit.sim.internal.Topologies;
import dev.leasehold.testkit.sim.internal.WrongLua;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;

/** A Cluster's gate moves away with its slot, and a newcomer begins a list of members that lacks the holders. */
class MovedGateTest {
    private static final int SCHEDULES = Integer.getInteger("schedules", 5);
    private static final SimulatedTopology CLUSTER = SimulatedTopology.CLUSTER;

    @Test
    void aPausedHoldersEvictedPermitsAreNotGrantedAgain() {
        Workload.PERMITS
                .on(CLUSTER)
                .check(schedules(4, pause(2, 1400, 1400), move(1599), join(3, 1800), evict(2554)), SCHEDULES, 207_345);
    }

    @Test
    void norAreTheyOnTheWordOfAClientThatTheHolderNeverConfirmed() {
        LongFunction<Schedule> schedules = schedules(
                3, pause(0, 1000, 2500), join(1, 1141), pause(1, 1236, 336), move(1241), join(2, 1477), evict(2061));
        Workload.PERMITS.on(CLUSTER).check(schedules, SCHEDULES, 1);
    }

    @Test
    void aRestartAfterTheOldMembersHaveComeWaitsForThePausedNewcomer() {
        LongFunction<Schedule> schedules = schedules(
                3,
                pause(0, 1166, 390),
                pause(1, 1166, 390),
                move(1171),
                join(2, 1461),
                pause(2, 2429, 3000),
                restart(2434));
        Workload.MUTEX.on(CLUSTER).check(schedules, SCHEDULES, 37);
    }

    @Test
    void aRestartBeforeTheyHaveComeFindsTheNewcomerWithNoLease() {
        LongFunction<Schedule> schedules = schedules(
                4,
                pause(1, 1136, 565),
                pause(0, 1207, 835),
                pause(2, 1228, 649),
                move(1237),
                join(3, 1499),
                pause(3, 1532, 3000),
                restart(1536));
        WrongLua grantsUncovered = new WrongLua(Map.of("passTerm and mode == 'o' then", "passTerm then"));
        Harness planted = new Harness(Topologies.of(CLUSTER), world -> {
            grantsUncovered.plantIn(world);
            Workload.MUTEX.start(CLUSTER, world);
        });

        Workload.MUTEX.on(CLUSTER).check(schedules, SCHEDULES, 72);
        assertThatThrownBy(() -> planted.run(schedules.apply(72)))
                .isInstanceOf(SimulationFailure.class)
                .hasMessageContaining(Ledger.EXCLUSION);
    }

    private static LongFunction<Schedule> schedules(int clients, Fault... faults) {
        return seed -> new Schedule(seed, clients, Duration.ofSeconds(4), List.of(faults));
    }

    private static Fault pause(int client, int at, int millis) {
        return new Fault(Kind.PAUSE, at, client, Fault.ALL, millis);
    }

    private static Fault join(int client, int at) {
        return new Fault(Kind.JOIN, at, client, 0, 0);
    }

    private static Fault move(int at) {
        return new Fault(Kind.MOVE_SLOT, at, 1, 0, 0);
    }

    private static Fault evict(int at) {
        return new Fault(Kind.EVICT_VOLATILE, at, 2, 0, 0);
    }

    private static Fault restart(int at) {
        return new Fault(Kind.RESTART_EMPTY, at, 2, 0, 20);
    }
}
