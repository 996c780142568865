package dev.leasehold.spring.internal.lock;

import dev.leasehold.LeaseLostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Holds leases until the end of a transaction that began outside their methods. */
final class TransactionLeases implements TransactionSynchronization {
    private static final Object RESOURCE = new Object();

    private final Set<SharedLease> leases = new LinkedHashSet<>();
    private final List<Runnable> atEnd = new ArrayList<>();

    private TransactionLeases() {}

    static void join(SharedLease shared, ThreadLeases thread) {
        TransactionLeases transaction = (TransactionLeases) TransactionSynchronizationManager.getResource(RESOURCE);
        if (transaction == null) {
            transaction = new TransactionLeases();
            TransactionSynchronizationManager.registerSynchronization(transaction);
            transaction.resume();
        }
        if (transaction.leases.add(shared)) {
            shared.retain();
            if (thread.keep(shared)) {
                transaction.atEnd.add(() -> thread.forget(shared));
            }
        }
    }

    static void ensureJoinedValid() {
        if (TransactionSynchronizationManager.getResource(RESOURCE) instanceof TransactionLeases transaction) {
            transaction.beforeCommit(false);
        }
    }

    @Override
    public void suspend() {
        TransactionSynchronizationManager.unbindResourceIfPossible(RESOURCE);
    }

    @Override
    public void resume() {
        TransactionSynchronizationManager.bindResource(RESOURCE, this);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        leases.forEach(shared -> shared.lease.ensureValid());
    }

    @Override
    public void afterCompletion(int status) {
        suspend();
        atEnd.forEach(Runnable::run);
        // Together, so that a silent Redis costs one timeout and not one for each lease.
        CompletableFuture<Void> released = CompletableFuture.allOf(leases.stream()
                .map(shared -> shared.closeAsync().toCompletableFuture())
                .toArray(CompletableFuture<?>[]::new));
        try {
            released.join();
        } catch (CompletionException e) {
            // After a rollback a loss has done no harm. Spring logs anything else.
            if (status != STATUS_ROLLED_BACK || !(e.getCause() instanceof LeaseLostException)) {
                throw e;
            }
        }
    }
}
