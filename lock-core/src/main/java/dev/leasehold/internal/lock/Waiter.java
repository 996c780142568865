package dev.leasehold.internal.lock;

import dev.leasehold.Lease;
import dev.leasehold.internal.Limits;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.runtime.Outcome;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One call that wants a lease. Made on the caller's thread, which is where bad input is refused. */
public final class Waiter {
    final Store store;
    final String name;
    final long waitNanos;
    final Terms terms;
    final boolean timeoutIsError;
    final Outcome<Optional<Lease>> outcome;
    final Thread thread = Thread.currentThread();
    long startedAt;
    Loop.@Nullable Timer timer;

    /** Set while it waits. */
    @Nullable
    Line line;

    /** Set once it is granted. */
    @Nullable
    Tenure tenure;

    /** Unless {@code timeoutIsError}, a lock that stays held gives an empty outcome. */
    public Waiter(
            Store store,
            String name,
            Duration wait,
            Terms terms,
            boolean timeoutIsError,
            Outcome<Optional<Lease>> outcome) {
        this.store = store;
        this.name = Limits.name(name);
        this.waitNanos = Limits.notNegative("wait", wait).toNanos();
        this.terms = terms;
        this.timeoutIsError = timeoutIsError;
        this.outcome = outcome;
    }
}
