package dev.leasehold.spring.internal.cache;

import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Runs one of two changes when this thread's transaction has ended. Spring logs a failure. */
record AfterTransaction(Runnable ifCommitted, Runnable otherwise) implements TransactionSynchronization {
    static void run(Runnable ifCommitted, Runnable otherwise) {
        TransactionSynchronizationManager.registerSynchronization(new AfterTransaction(ifCommitted, otherwise));
    }

    /** Before locks are released and listeners are told, so that neither sees the old entry. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCompletion(int status) {
        (status == STATUS_COMMITTED ? ifCommitted : otherwise).run();
    }
}
