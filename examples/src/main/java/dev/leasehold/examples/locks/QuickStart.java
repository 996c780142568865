package dev.leasehold.examples.locks;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import java.time.Duration;

public class QuickStart {
    public static void main(String[] args) throws InterruptedException {
        String uri = args.length > 0 ? args[0] : "redis://localhost:6379";
        try (LockClient locks = LockClient.connect(uri);
                Lease lease = locks.acquire("order:1001", Duration.ofSeconds(5))) {
            System.out.println("Shipping " + lease.name() + " with fencing token " + lease.token());
        }
    }
}
