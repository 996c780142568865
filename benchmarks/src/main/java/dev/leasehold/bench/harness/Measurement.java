package dev.leasehold.bench.harness;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one subject did in one row, filled in as the row runs. */
final class Measurement {
    final Row row;
    final Subject subject;
    /** Each run's values, in the order of the row's metrics. */
    final List<List<Double>> runs = new ArrayList<>();

    double warmUpSeconds;
    boolean steady;

    @Nullable
    String failure;

    Measurement(Row row, Subject subject) {
        this.row = row;
        this.subject = subject;
    }

    boolean succeeded() {
        return failure == null;
    }

    double median(Metric metric) {
        double[] values = sorted(metric);
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }

    double[] sorted(Metric metric) {
        int column = row.metrics().indexOf(metric);
        return runs.stream().mapToDouble(run -> run.get(column)).sorted().toArray();
    }
}
