package dev.leasehold;

import java.time.Duration;
import java.util.Optional;

/**
 * A held lock as Redis saw it at one moment.
 *
 * @param holder empty if another program, not this library, set the key
 * @param timeLeft until the key expires unless renewed; empty if another program set it with no expiry
 * @param waiters clients in the queue; the threads of one client count once
 */
public record LockInfo(String name, Optional<Holder> holder, Optional<Duration> timeLeft, int waiters) {
    /** The process that holds a lock. */
    public record Holder(String host, long pid) {
        @Override
        public String toString() {
            return "process " + pid + " on " + host;
        }
    }
}
