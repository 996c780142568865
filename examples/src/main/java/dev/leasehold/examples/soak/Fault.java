package dev.leasehold.examples.soak;

import java.util.Random;

/** Something that goes wrong. The action returns once what it broke is running again. */
record Fault(String name, Action action) {
    interface Action {
        void inflict(Random random) throws InterruptedException;
    }
}
