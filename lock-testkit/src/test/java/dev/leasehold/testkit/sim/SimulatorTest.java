package dev.leasehold.testkit.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.leasehold.testkit.sim.Fault.Kind;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;

class SimulatorTest {
    private static final Schedules PAUSES = Schedules.withinGuarantees().only(Kind.PAUSE, Kind.LOSE_NOTIFICATIONS);

    @Test
    void aFailureIsShrunkReplayableAndDrawn() throws Exception {
        Simulator simulator = Simulator.of(run -> {
            AtomicInteger inside = new AtomicInteger();
            run.everyClient(Steps.acquire("<a&b>")
                    .read("enter <here>", lease -> inside.incrementAndGet())
                    .pause(Duration.ofMillis(500))
                    .read("leave", lease -> inside.decrementAndGet()));
            run.invariant("inside < 2", () -> inside.get() < 2);
        });

        SimulationFailure failure = catchThrowableOfType(SimulationFailure.class, () -> simulator.check(PAUSES, 200));

        assertThat(failure.schedule().faults()).extracting(Fault::kind).containsExactly(Kind.PAUSE);
        assertThat(failure)
                .hasMessageContainingAll("seed " + failure.schedule().seed(), "pauses for", "enter <here>: 2");
        assertThatThrownBy(() -> simulator.run(failure.schedule())).hasMessage(failure.getMessage());
        String drawn = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(failure.picture().toFile())
                .getDocumentElement()
                .getTextContent();
        assertThat(drawn).contains("inside < 2", "client 0", "client 1", "redis", "paused", "enter <here>: 2");
    }

    @Test
    void anExceptionInAStepIsTheCause() {
        RuntimeException bug = new IllegalStateException("my bug");
        Simulator simulator =
                Simulator.of(run -> run.everyClient(Steps.acquire("a").write("fail", (lease, value) -> {
                    throw bug;
                })));

        assertThatThrownBy(() -> simulator.run(Schedule.of(1)))
                .isInstanceOf(SimulationFailure.class)
                .hasCause(bug);
    }

    @Test
    void stateThatOutlivesARunIsNamedAsTheCause() {
        AtomicInteger runs = new AtomicInteger();
        Simulator simulator = Simulator.of(run -> {
            boolean first = runs.incrementAndGet() == 1;
            run.everyClient(Steps.acquire("a"));
            run.invariant("not the first run", () -> !first);
        });

        assertThatThrownBy(() -> simulator.run(Schedule.of(1))).hasMessageContaining("inside setUp");
    }

    @Test
    void badInputIsRefusedWithItsCause() {
        assertThatThrownBy(() -> Simulator.of(run -> {}).check(PAUSES, 1)).hasMessageContaining("nothing to do");
        assertThatThrownBy(() -> Simulator.of(run -> {}).check(PAUSES, 0)).hasMessageContaining("at least 1");
        assertThatThrownBy(() -> PAUSES.only(Kind.FLUSH)).hasMessageContaining("no kind of fault");
        assertThatThrownBy(() -> Schedule.of(1, new Fault(Kind.PAUSE, 0, 3, 0, 1)))
                .hasMessageContaining("beyond the last");
        assertThatThrownBy(() -> new Fault(Kind.PAUSE, 0, 0, 0, -1)).hasMessageContaining("negative");
    }
}
