package dev.leasehold.bench.harness;

/** Something that a workload measures. The name carries the unit and heads a column. */
public record Metric(String name, boolean higherIsBetter) {
    public static Metric higher(String name) {
        return new Metric(name, true);
    }

    public static Metric lower(String name) {
        return new Metric(name, false);
    }

    /** Returns how many times better {@code value} is than {@code reference}. */
    double advantage(double value, double reference) {
        return higherIsBetter ? value / reference : reference / value;
    }
}
