package dev.leasehold.testkit;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.testkit.internal.Daemons;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;

/** What the cases of {@link LockClientContract} share: clients, a fresh name, and waiting that suits any clock. */
abstract class ContractBase {
    /** A wait or lease that no case outlasts. */
    static final Duration LONG = ofSeconds(30);

    static final Duration BRIEF = ofMillis(50);

    /** For the cases that wait for a renewal. */
    static final Duration SHORT_LEASE = ofMillis(750);

    private static final Duration STEP = ofMillis(2);

    final String name = "contract:" + UUID.randomUUID();

    private final List<LockClient> clients = new ArrayList<>();

    protected abstract LockClient connect(Duration leaseTime);

    protected abstract void pass(Duration time) throws InterruptedException;

    @AfterEach
    final void closeClients() {
        clients.forEach(LockClient::close);
    }

    final LockClient client() {
        return client(ofSeconds(10));
    }

    final LockClient client(Duration leaseTime) {
        LockClient client = connect(leaseTime);
        clients.add(client);
        return client;
    }

    final Lease take(LockClient client) throws InterruptedException {
        return client.acquire(name, Duration.ZERO);
    }

    /** Lets time pass until the condition holds. */
    final void until(String what, BooleanSupplier condition) throws InterruptedException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - start < LONG.toNanos(), () -> "Waited in vain for " + what);
            pass(STEP);
            // A manual clock must not run away from the threads that have yet to react to it.
            Thread.sleep(1);
        }
    }

    final void untilQueued(LockClient observer, int waiters) throws InterruptedException {
        until(
                waiters + " queued clients",
                () -> observer.inspect(name).orElseThrow().waiters() == waiters);
    }

    final void untilFree(LockClient observer) throws InterruptedException {
        until("the lock to be free", () -> observer.inspect(name).isEmpty());
    }

    final <T> T result(CompletionStage<T> stage) throws InterruptedException, ExecutionException {
        CompletableFuture<T> future = stage.toCompletableFuture();
        until("a result", future::isDone);
        return future.get();
    }

    final <E extends Throwable> E failure(Class<E> type, CompletionStage<?> stage) {
        return assertInstanceOf(
                type,
                assertThrows(ExecutionException.class, () -> result(stage)).getCause());
    }

    /** A call that waits needs a thread of its own, since this one may have to move the clock. */
    static <T> CompletableFuture<T> inThread(Callable<T> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Daemons.start("contract", () -> {
            try {
                result.complete(call.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    static void assertMentions(String expected, Throwable error) {
        assertTrue(String.valueOf(error.getMessage()).contains(expected), () -> "No '" + expected + "' in " + error);
    }
}
