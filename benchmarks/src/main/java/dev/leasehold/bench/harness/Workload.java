package dev.leasehold.bench.harness;

import java.time.Duration;
import java.util.Map;

/** One subject's connected clients and the load on them. It lives in the subject's JVM, and is idle between runs. */
public interface Workload extends AutoCloseable {
    /**
     * Applies the load for about {@code length}, and returns a value for each metric of the row.
     *
     * @throws Exception if the subject failed or broke an invariant, which fails the whole command
     */
    Map<Metric, Double> run(Duration length) throws Exception;

    @Override
    void close();

    /** Connects a subject. */
    @FunctionalInterface
    interface Factory {
        Workload open(Endpoints endpoints) throws Exception;
    }
}
