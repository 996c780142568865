package dev.leasehold.testkit;

import dev.leasehold.LockClient;
import java.time.Duration;

class InMemoryContractTest extends LockClientContract {
    private final InMemoryLocks locks = new InMemoryLocks();

    @Override
    protected LockClient connect(Duration leaseTime) {
        return locks.builder().leaseTime(leaseTime).build();
    }

    @Override
    protected void pass(Duration time) {
        locks.advance(time);
    }
}
