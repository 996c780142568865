package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;
import static dev.leasehold.testkit.sim.internal.Events.SECONDS;

import dev.leasehold.Lease;
import dev.leasehold.LeaseholdException;
import dev.leasehold.LockOptions;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A user's steps under one lock, as a chain in which each step schedules the next. */
public final class Routine<T extends @Nullable Object> {
    private static final Duration WAIT = Duration.ofSeconds(60);

    private final String name;
    private final LockOptions options;
    private final BiConsumer<Round, Consumer<T>> steps;

    private record Round(SimProcess process, Lease lease, Runnable finish) {}

    private Routine(String name, LockOptions options, BiConsumer<Round, Consumer<T>> steps) {
        this.name = name;
        this.options = options;
        this.steps = steps;
    }

    public static Routine<Lease> acquire(String name, LockOptions options) {
        return new Routine<>(name, options, (round, next) -> next.accept(round.lease));
    }

    public <R extends @Nullable Object> Routine<R> then(String label, BiFunction<Lease, T, R> step) {
        Routine<T> before = pause(Duration.ofNanos(MILLIS));
        return new Routine<>(
                name,
                options,
                (round, next) -> before.steps.accept(round, value -> {
                    Trace trace = round.process.world().trace();
                    String lane = round.process.client().name();
                    R result;
                    try {
                        result = step.apply(round.lease, value);
                    } catch (LeaseholdException refused) {
                        trace.step(lane, () -> label + " is refused: " + refused.getMessage());
                        round.finish.run();
                        return;
                    }
                    trace.step(lane, () -> label + printable(result));
                    next.accept(result);
                }));
    }

    public Routine<T> pause(Duration time) {
        return new Routine<>(
                name,
                options,
                (round, next) ->
                        steps.accept(round, value -> round.process.in(time.toNanos(), () -> next.accept(value))));
    }

    public void repeatOn(SimProcess process) {
        process.beginWork();
        rest(process, process.newRandom());
    }

    private void rest(SimProcess process, SplittableRandom random) {
        if (process.world().isCalm()) {
            process.finishWork();
            return;
        }
        Runnable again = () -> rest(process, random);
        process.in(
                random.nextLong(2 * SECONDS),
                () -> process.when(process.locks().acquireAsync(name, WAIT, options), (lease, error) -> {
                    if (lease == null) {
                        again.run();
                        return;
                    }
                    Ledger.Entry entry = process.world().ledger().watch(process, lease);
                    Runnable finish = () -> entry.close(again);
                    steps.accept(new Round(process, lease, finish), value -> finish.run());
                }));
    }

    /** Other objects may print their identity, which differs from run to run. */
    private static String printable(@Nullable Object value) {
        boolean plain = value instanceof Number
                || value instanceof CharSequence
                || value instanceof Boolean
                || value instanceof Enum<?>;
        return plain ? ": " + value : "";
    }
}
