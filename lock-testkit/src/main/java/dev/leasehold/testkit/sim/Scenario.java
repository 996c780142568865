package dev.leasehold.testkit.sim;

import java.util.function.BooleanSupplier;

/** Your code under simulation. It is set up afresh for each schedule, and must use no real clock, thread or randomness. */
@FunctionalInterface
public interface Scenario {
    /** Makes this run's state, and says what the clients do and what must hold. */
    void setUp(Run run);

    /** One run that is being set up. */
    interface Run {
        /** Has every client repeat the steps, with rests in between. Each call adds one thread to each client. */
        void everyClient(Steps<?> steps);

        /** Adds a condition that is checked after every step. */
        void invariant(String name, BooleanSupplier holds);
    }
}
