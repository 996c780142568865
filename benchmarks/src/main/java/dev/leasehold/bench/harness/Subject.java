package dev.leasehold.bench.harness;

/** One contestant in a row. Subjects of one name share a JVM across the rows of a group. */
public record Subject(String name, Role role, Topology topology, Workload.Factory factory) {
    /** The name of the subject that a target judges unless it names another. */
    public static final String LEASEHOLD = "leasehold";

    /** What a subject's figures count as. */
    public enum Role {
        OURS,
        /** A library that users could choose instead. */
        PEER,
        /** A yardstick, such as hand-written commands; never the best peer. */
        REFERENCE
    }
}
