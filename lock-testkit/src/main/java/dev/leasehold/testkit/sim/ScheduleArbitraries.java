package dev.leasehold.testkit.sim;

import dev.leasehold.testkit.sim.internal.Shrinker;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Shrinkable;
import net.jqwik.api.ShrinkingDistance;

/** Schedules for jqwik properties. The only class here that needs jqwik on the class path. */
public final class ScheduleArbitraries {
    private ScheduleArbitraries() {}

    /** Returns an arbitrary whose schedules shrink to fewer, shorter and rounder faults. */
    public static Arbitrary<Schedule> of(Schedules schedules) {
        return Arbitraries.fromGenerator(random -> new ShrinkableSchedule(schedules.generate(random.nextLong())));
    }

    private record ShrinkableSchedule(Schedule value) implements Shrinkable<Schedule> {
        @Override
        public Stream<Shrinkable<Schedule>> shrink() {
            return Shrinker.simpler(value).stream().map(ShrinkableSchedule::new);
        }

        @Override
        public ShrinkingDistance distance() {
            return ShrinkingDistance.of(Shrinker.size(value));
        }
    }
}
