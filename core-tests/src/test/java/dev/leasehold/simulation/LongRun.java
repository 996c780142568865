package dev.leasehold.simulation;

import static dev.leasehold.simulation.Workload.label;

import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.SimulationFailure;
import dev.leasehold.testkit.sim.internal.Coverage;
import dev.leasehold.testkit.sim.internal.Harness;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;

/** The program behind {@code mvn -Psimulate}. */
public final class LongRun {
    private static final long BATCH = 100;
    private static final long PROGRESS_EVERY = 10_000;
    private static final int MAX_THREADS = 1024;
    private static final int SEEDS_SHOWN = 8;

    private final Options options;
    private final SimulatedTopology topology;
    private final long startedAt = System.nanoTime();
    private final AtomicLong taken = new AtomicLong();
    private final Coverage total = new Coverage();
    private final Map<String, List<Long>> seedsByViolation = new TreeMap<>();
    private long done;
    private long cpuNanos;

    /** What to do about a violation. */
    private enum Report {
        /** Shrink it, print it and stop. */
        FIRST,
        /** As {@link #FIRST}, with every command and reply. */
        TRACE,
        /** Name its seed and go on. */
        ALL
    }

    private record Options(long count, long firstSeed, long threads, Optional<Workload> workload, Report report) {}

    private LongRun(Options options, SimulatedTopology topology) {
        this.options = options;
        this.topology = topology;
    }

    public static void main(String[] args) throws InterruptedException {
        if (args.length != 6) {
            exit("The arguments are: schedules, first seed, threads, topology, workload, report");
        }
        Options options = new Options(
                number("schedules", args[0]),
                number("seed", args[1]),
                number("threads", args[2]),
                choice("workload", args[4], Workload.values(), "mixed"),
                choice("report", args[5], Report.values(), "first").orElse(Report.FIRST));
        List<SimulatedTopology> topologies = choice("topology", args[3], SimulatedTopology.values(), "all")
                .map(List::of)
                .orElse(List.of(SimulatedTopology.values()))
                .stream()
                .filter(topology ->
                        options.workload.map(each -> each.runsOn(topology)).orElse(true))
                .toList();
        if (options.count < 1) {
            exit("schedules must be at least 1, but is " + options.count);
        } else if (options.threads < 1 || options.threads > MAX_THREADS) {
            exit("threads must be from 1 to " + MAX_THREADS + ", but is " + options.threads);
        } else if (topologies.isEmpty()) {
            exit("The workload " + args[4] + " does not run on " + args[3] + ": try -Dtopology=standalone");
        }
        boolean passed = true;
        for (SimulatedTopology topology : topologies) {
            passed &= new LongRun(options, topology).run();
        }
        System.exit(passed ? 0 : 1);
    }

    private boolean run() throws InterruptedException {
        List<Thread> workers = new ArrayList<>();
        for (int i = 0; i < options.threads; i++) {
            Thread worker = new Thread(this::work, "simulator-" + i);
            worker.setUncaughtExceptionHandler((thread, error) -> {
                error.printStackTrace(System.out);
                exit(error.toString());
            });
            worker.start();
            workers.add(worker);
        }
        for (Thread worker : workers) {
            worker.join();
        }
        total.all().forEach((what, times) -> System.out.printf(Locale.ROOT, "%,15d  %s%n", times, what));
        seedsByViolation.forEach((violation, seeds) -> System.out.println("BROKEN " + seeds.size() + " times, "
                + violation + ", by seeds " + seeds.subList(0, Math.min(seeds.size(), SEEDS_SHOWN))));
        System.out.println((seedsByViolation.isEmpty() ? "No violation" : "Violations") + " from seed "
                + options.firstSeed + " in " + progress());
        return seedsByViolation.isEmpty();
    }

    private void work() {
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (long from = taken.getAndAdd(BATCH); from < options.count; from = taken.getAndAdd(BATCH)) {
            long size = Math.min(BATCH, options.count - from);
            long before = clock.getCurrentThreadCpuTime();
            Coverage coverage = new Coverage();
            for (long i = 0; i < size; i++) {
                play(options.firstSeed + from + i, coverage);
            }
            add(size, coverage, clock.getCurrentThreadCpuTime() - before);
        }
    }

    private void play(long seed, Coverage coverage) {
        Workload workload = options.workload.orElseGet(() -> Workload.of(topology, seed));
        Harness harness = workload.on(topology);
        Schedule schedule = workload.schedule(topology, seed);
        String broken = harness.brokenBy(schedule, coverage);
        if (!broken.isEmpty()) {
            report(workload, schedule, broken);
        }
    }

    private synchronized void report(Workload workload, Schedule schedule, String broken) {
        if (options.report == Report.ALL) {
            System.out.println("Seed " + schedule.seed() + " breaks \"" + broken + "\" in " + label(workload));
            seedsByViolation
                    .computeIfAbsent('"' + broken + "\" in " + label(workload), absent -> new ArrayList<>())
                    .add(schedule.seed());
            return;
        }
        try {
            workload.on(topology).check(seed -> schedule, 1, 0);
        } catch (SimulationFailure failure) {
            if (options.report == Report.TRACE) {
                System.out.println(workload.on(topology).trace(failure.schedule()));
            }
            if (failure.getCause() != null) {
                failure.getCause().printStackTrace(System.out);
            }
            exit(failure.getMessage() + "\nTrace: mvn -q -Psimulate -Dschedules=1 -Dseed=" + schedule.seed()
                    + " -Dtopology=" + label(topology) + " -Dworkload=" + label(workload) + " -Dreport=trace");
        }
    }

    private synchronized void add(long schedules, Coverage coverage, long nanos) {
        coverage.all().forEach(total::add);
        done += schedules;
        cpuNanos += nanos;
        if (done % PROGRESS_EVERY < schedules && done < options.count) {
            System.out.println(progress());
        }
    }

    private synchronized String progress() {
        return String.format(
                Locale.ROOT,
                "%,d of %,d schedules on %s: %.0f s, %.1f s of CPU time, %,.0f schedules a CPU second",
                done,
                options.count,
                label(topology),
                (System.nanoTime() - startedAt) / 1e9,
                cpuNanos / 1e9,
                done * 1e9 / cpuNanos);
    }

    /** Returns empty for the word {@code usual}. */
    private static <E extends Enum<E>> Optional<E> choice(String name, String text, E[] values, String usual) {
        String word = text.strip().toLowerCase(Locale.ROOT).replace('_', '-');
        List<String> labels = Arrays.stream(values).map(Workload::label).toList();
        if (!word.equals(usual) && !labels.contains(word)) {
            exit(name + " must be " + usual + " or one of " + labels + ", but is " + text);
        }
        return word.equals(usual) ? Optional.empty() : Optional.of(values[labels.indexOf(word)]);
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
