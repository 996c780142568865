package dev.leasehold.bench.harness;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a subject of ours has to reach: {@code goal} times better than the best of its rivals in the same run, or, with
 * no rivals, the value {@code goal} itself.
 */
public record Target(
        String subject,
        Metric metric,
        double goal,
        @Nullable Predicate<Subject> rivals) {
    /** For a metric where lower is better, a factor of 3 means a third of the best peer's value. */
    public static Target overBestPeer(Metric metric, double factor) {
        return new Target(Subject.LEASEHOLD, metric, factor, rival -> rival.role() == Subject.Role.PEER);
    }

    public static Target over(String rivalName, Metric metric, double factor) {
        return new Target(
                Subject.LEASEHOLD, metric, factor, rival -> rival.name().equals(rivalName));
    }

    /** The value must be as good as {@code bound} or better. */
    public static Target reach(Metric metric, double bound) {
        return new Target(Subject.LEASEHOLD, metric, bound, null);
    }

    /** Returns this target for another subject of ours. */
    public Target of(String otherSubject) {
        return new Target(otherSubject, metric, goal, rivals);
    }
}
