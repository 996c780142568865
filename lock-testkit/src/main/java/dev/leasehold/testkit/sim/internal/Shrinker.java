package dev.leasehold.testkit.sim.internal;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Schedule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Simplifies schedules, for the simulator's own search and for jqwik's. */
public final class Shrinker {
    private Shrinker() {}

    /** Returns a schedule that still fails, and none of whose simpler neighbours does. */
    static Schedule shrink(Schedule schedule, Predicate<Schedule> fails) {
        Schedule smallest = schedule;
        for (Optional<Schedule> next = Optional.of(schedule);
                next.isPresent();
                next = simpler(smallest).stream().filter(fails).findFirst()) {
            smallest = next.get();
        }
        return smallest;
    }

    /** Returns neighbours of a smaller {@link #size}, the boldest first. */
    public static List<Schedule> simpler(Schedule schedule) {
        List<Fault> faults = schedule.faults();
        List<Schedule> found = new ArrayList<>();
        for (int length = faults.size(); length > 0; length /= 2) {
            for (int from = 0; from + length <= faults.size(); from++) {
                List<Fault> fewer = new ArrayList<>(faults);
                fewer.subList(from, from + length).clear();
                found.add(schedule.withFaults(fewer));
            }
        }
        int last = schedule.clients() - 1;
        if (last > 1 && faults.stream().allMatch(fault -> fault.client() < last)) {
            found.add(new Schedule(schedule.seed(), last, schedule.leaseTime(), faults));
        }
        for (int i = 0; i < faults.size(); i++) {
            for (Fault milder : milder(faults.get(i))) {
                List<Fault> changed = new ArrayList<>(faults);
                changed.set(i, milder);
                found.add(schedule.withFaults(changed));
            }
        }
        return found;
    }

    /** To be compared element by element. */
    public static long[] size(Schedule schedule) {
        long millis = schedule.faults().stream()
                .mapToLong(fault -> fault.atMillis() + Math.abs((long) fault.amount()))
                .sum();
        return new long[] {schedule.faults().size(), schedule.clients(), millis};
    }

    private static List<Fault> milder(Fault fault) {
        List<Fault> found = new ArrayList<>();
        for (int amount : smaller(fault.amount())) {
            found.add(new Fault(fault.kind(), fault.atMillis(), fault.client(), fault.server(), amount));
        }
        for (int at : smaller(fault.atMillis())) {
            found.add(new Fault(fault.kind(), at, fault.client(), fault.server(), fault.amount()));
        }
        return found;
    }

    private static List<Integer> smaller(int value) {
        return List.of(value / 2, value / 1000 * 1000, value / 100 * 100).stream()
                .filter(other -> other != value)
                .distinct()
                .toList();
    }
}
