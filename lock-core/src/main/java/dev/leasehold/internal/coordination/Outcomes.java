package dev.leasehold.internal.coordination;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.runtime.Outcome;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Lets one protocol take the outcome of another. */
final class Outcomes {
    private Outcomes() {}

    static <T> Outcome<T> of(Consumer<T> onSuccess, Consumer<Supplier<? extends RuntimeException>> onError) {
        return new Outcome<>() {
            @Override
            public void succeed(T value) {
                onSuccess.accept(value);
            }

            @Override
            public void fail(Supplier<? extends RuntimeException> error) {
                onError.accept(error);
            }
        };
    }

    /** Runs a step after the current one, for a reaction to an outcome, which the engine gives in mid-step. */
    static void next(Loop loop, Runnable step) {
        loop.after(() -> loop.run(step));
    }
}
