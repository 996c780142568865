package dev.leasehold.testkit.sim.internal;

import dev.leasehold.testkit.sim.Schedules;
import dev.leasehold.testkit.sim.SimulationFailure;
import java.lang.management.ManagementFactory;
import java.util.Locale;

/** The program behind {@code mvn -Psimulate}. Its arguments are the number of schedules and the first seed. */
public final class LongRun {
    private static final long BATCH = 10_000;

    private LongRun() {}

    public static void main(String[] args) {
        long count = number("schedules", args[0]);
        long firstSeed = number("seed", args[1]);
        if (count < 1) {
            exit("schedules must be at least 1, but is " + count);
        }
        Harness harness = new Harness(Topology::standalone, LockWorkload::start);
        Coverage total = new Coverage();
        long start = System.nanoTime();
        try {
            for (long done = 0; done < count; done += BATCH) {
                long batch = Math.min(BATCH, count - done);
                harness.check(Schedules.withinGuarantees(), batch, firstSeed + done)
                        .all()
                        .forEach(total::add);
                System.out.printf(
                        Locale.ROOT,
                        "%,d schedules after %.1f s of this thread's CPU time%n",
                        done + batch,
                        cpuSeconds());
            }
        } catch (SimulationFailure failure) {
            if (failure.getCause() != null) {
                failure.getCause().printStackTrace(System.out);
            }
            exit(String.valueOf(failure.getMessage()));
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        total.all().forEach((what, times) -> System.out.printf(Locale.ROOT, "%,15d  %s%n", times, what));
        System.out.printf(
                Locale.ROOT,
                "No violation in %,d schedules from seed %d: %.1f s, %,.0f schedules a second%n",
                count,
                firstSeed,
                seconds,
                count / seconds);
    }

    private static double cpuSeconds() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() / 1e9;
    }

    private static long number(String name, String text) {
        try {
            return Long.parseLong(text.strip().replaceAll("[_,]", ""));
        } catch (NumberFormatException e) {
            exit(name + " must be a whole number, but is " + text);
            throw e;
        }
    }

    private static void exit(String message) {
        System.out.println(message);
        System.exit(1);
    }
}
