package dev.leasehold.testkit.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.LockWorkload;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The properties can fail: the workload of the long run finds each planted bug. */
class PlantedBugsTest {
    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void isCaught(PlantedBug bug) {
        PlantedBug.Planted planted = bug.new Planted();
        Harness harness = new Harness(planted::topology, LockWorkload::start);

        SimulationFailure failure =
                catchThrowableOfType(SimulationFailure.class, () -> harness.check(bug.schedules(), 1500, 1));

        planted.assertItTookRoot();
        assertThat(failure).isNotNull();
        System.out.println(bug + ": schedule " + failure.schedulesRun() + ", shrunk to "
                + failure.schedule().faults().size() + " faults");
        assertThat(failure.property()).as(failure.getMessage()).matches(bug.breaks);
        new Harness(PlantedBug.NONE.new Planted()::topology, LockWorkload::start).run(failure.schedule());
    }
}
