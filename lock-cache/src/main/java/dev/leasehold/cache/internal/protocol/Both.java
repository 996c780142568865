package dev.leasehold.cache.internal.protocol;

import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Failure;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Waits for two requests that travel together, and passes on both answers or the first failure. */
final class Both<A, B> {
    private final BiConsumer<A, B> onAnswers;
    private final Consumer<Failure> onFailure;
    private @Nullable A first;
    private @Nullable B second;
    private boolean failed;

    Both(BiConsumer<A, B> onAnswers, Consumer<Failure> onFailure) {
        this.onAnswers = onAnswers;
        this.onFailure = onFailure;
    }

    Callback<A> first() {
        return Callback.of(answer -> take(answer, second), this::fail);
    }

    Callback<B> second() {
        return Callback.of(answer -> take(first, answer), this::fail);
    }

    private void take(@Nullable A a, @Nullable B b) {
        first = a;
        second = b;
        if (a != null && b != null) {
            onAnswers.accept(a, b);
        }
    }

    private void fail(Failure failure) {
        if (!failed) {
            failed = true;
            onFailure.accept(failure);
        }
    }
}
