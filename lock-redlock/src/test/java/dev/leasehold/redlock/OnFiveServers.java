package dev.leasehold.redlock;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.testkit.FaultProxy;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Gives each test five servers of its own. */
@Execution(ExecutionMode.CONCURRENT)
abstract class OnFiveServers {
    static final Duration LONG = Nodes.LONG;
    static final Duration SHORT_LEASE = Duration.ofMillis(1500);
    static final String NAME = "order";

    final Nodes nodes = new Nodes();

    @AfterEach
    void stopServers() {
        nodes.close();
    }

    static long tokenFrom(LockClient client) throws InterruptedException {
        try (Lease lease = client.acquire(NAME, LONG)) {
            return lease.token();
        }
    }

    /** Cuts the client behind these proxies off from all but the given nodes. */
    static void reachOnly(List<FaultProxy> proxies, int... reachable) {
        for (int i = 0; i < proxies.size(); i++) {
            int index = i;
            if (IntStream.of(reachable).anyMatch(wanted -> wanted == index)) {
                proxies.get(i).heal();
            } else {
                proxies.get(i).refuse();
            }
        }
    }
}
