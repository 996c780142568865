package dev.leasehold.bench.harness;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Runs a workload in slices until its figure has stopped improving and the JIT compiler has gone quiet. */
final class WarmUp {
    private static final Duration SLICE = Duration.ofMillis(500);
    private static final int COLD_WINDOW_SLICES = 4;
    private static final int WARM_WINDOW_SLICES = 2;
    /** In a JVM that has run another row, most of the code is compiled already. */
    private static final int WARM_CAP_DIVISOR = 2;

    private static final double STEADY_GAIN = 1.05;
    private static final double QUIET_COMPILER_SHARE = 0.1;

    private WarmUp() {}

    record Slice(double value, long compilerMillis) {}

    /** Returns whether the workload became steady before the cap. */
    static boolean run(Workload workload, Metric metric, Duration cap, boolean coldJvm, boolean verbose)
            throws Exception {
        long limitNanos = cap.toNanos() / (coldJvm ? 1 : WARM_CAP_DIVISOR);
        List<Slice> slices = new ArrayList<>();
        for (long start = System.nanoTime(); System.nanoTime() - start < limitNanos; ) {
            long compilerBefore = compilerMillis();
            double value = Objects.requireNonNull(workload.run(SLICE).get(metric), metric.name());
            Slice slice = new Slice(value, compilerMillis() - compilerBefore);
            slices.add(slice);
            if (verbose) {
                System.err.printf("    %.0f %s, compiler %d ms%n", value, metric.name(), slice.compilerMillis());
            }
            if (isSteady(slices, metric, coldJvm ? COLD_WINDOW_SLICES : WARM_WINDOW_SLICES)) {
                return true;
            }
        }
        return false;
    }

    static boolean isSteady(List<Slice> slices, Metric metric, int window) {
        int split = slices.size() - window;
        if (split < 1) {
            return false;
        }
        List<Slice> recent = slices.subList(split, slices.size());
        double mean = recent.stream().mapToDouble(Slice::value).average().orElseThrow();
        long compiling = recent.stream().mapToLong(Slice::compilerMillis).sum();
        return compiling <= QUIET_COMPILER_SHARE * window * SLICE.toMillis()
                && slices.subList(0, split).stream()
                        .anyMatch(earlier -> metric.advantage(mean, earlier.value()) <= STEADY_GAIN);
    }

    private static long compilerMillis() {
        return ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
    }
}
