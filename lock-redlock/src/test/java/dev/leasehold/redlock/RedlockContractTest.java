package dev.leasehold.redlock;

import dev.leasehold.LockClient;
import dev.leasehold.testkit.LockClientContract;
import java.time.Duration;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

class RedlockContractTest extends LockClientContract {
    private static Nodes nodes;

    @BeforeAll
    static void start() {
        nodes = new Nodes();
    }

    @AfterAll
    static void stop() {
        nodes.close();
    }

    @Override
    protected LockClient connect(Duration leaseTime) {
        return Redlock.builder().nodes(nodes.uris()).leaseTime(leaseTime).build();
    }
}
