package dev.leasehold.testkit.sim;

import static dev.leasehold.spi.support.Limits.present;

import java.util.Locale;

/**
 * One thing that goes wrong in a simulation.
 *
 * @param atMillis when it begins, in true virtual time
 * @param client the client that it strikes, from 0, or {@link #ALL}; ignored by faults of a server
 * @param server likewise; an index beyond the last server wraps around. Restarts, failovers, flushes and faults of
 *     memory count only the primaries.
 * @param amount how long it lasts in milliseconds, unless its kind says otherwise
 */
public record Fault(Kind kind, int atMillis, int client, int server, int amount) {
    /** Stands for every client or every server. */
    public static final int ALL = -1;

    /** Two clocks that are each this far off, in parts per million, use up the default drift allowance. */
    public static final int MAX_SAFE_PPM = 5000;

    private static final int MAX_PPM = 900_000;

    /** What goes wrong. */
    public enum Kind {
        /** From now on the client's monotonic clock is fast by {@code amount} parts per million, or slow if negative. */
        CLIENT_CLOCK_RATE("%c's clock runs %r"),
        /** As {@link #CLIENT_CLOCK_RATE}, for a server's wall clock. */
        SERVER_CLOCK_RATE("%s's clock runs %r"),
        /** The server's wall clock steps by {@code amount} milliseconds, backward if negative. */
        SERVER_CLOCK_JUMP("%s's clock jumps by %t"),
        /** The client runs no code, as in a long garbage collection. Its clock goes on. */
        PAUSE("%c pauses for %t"),
        /** A pause that begins when the client next sends a request. */
        PAUSE_IN_FLIGHT("%c pauses for %t after its next request"),
        /** The client dies, and a new process with no memory takes its place. */
        CRASH("%c crashes and is down for %t"),
        LOSE_REQUESTS("requests from %c to %s are lost for %t"),
        LOSE_REPLIES("replies from %s to %c are lost for %t"),
        LOSE_NOTIFICATIONS("notifications from %s to %c are lost for %t"),
        /** Requests arrive when the fault ends, even if their sender has given up. */
        DELAY_REQUESTS("requests from %c to %s are held up for %t"),
        DELAY_REPLIES("replies from %s to %c are held up for %t"),
        DELAY_NOTIFICATIONS("notifications from %s to %c are held up for %t"),
        /** Each request runs again, and each notification arrives again, up to a second later. */
        REPEAT("messages between %c and %s are repeated for %t"),
        PARTITION("%c is cut off from %s for %t"),
        /** Connections are reset, and new ones refused. */
        DISCONNECT("connections from %c to %s are refused for %t"),
        /** The server is killed, and comes back with every write. */
        RESTART("%s restarts with its data after %t"),
        RESTART_EMPTY("%s restarts empty after %t"),
        /** A snapshot is saved now. After {@code amount} the server restarts from it. */
        RESTART_STALE("%s saves a snapshot, and restarts from it %t later"),
        /** The replica stops receiving writes now. After {@code amount} it replaces the primary. */
        FAILOVER("%s's replica stops following, and takes over %t later"),
        /** Every key is deleted, as by {@code FLUSHALL}. It has no amount. */
        FLUSH("%s is flushed"),
        /** As {@link #FAILOVER}, behind a proxy that keeps the clients' connections open. */
        HIDDEN_FAILOVER("%s's replica stops following, and takes over behind a proxy %t later"),
        /** As {@link #RESTART_EMPTY}, behind such a proxy. */
        HIDDEN_RESTART("%s restarts empty behind a proxy after %t"),
        /**
         * As {@link #FAILOVER}. Under Sentinel and Cluster the old primary goes on taking writes for over a lease time,
         * and the client is cut off with it. Elsewhere the client is cut off from the new primary.
         */
        SPLIT_FAILOVER("%s's replica stops following, and takes over %t later, cutting off %c"),
        /** The policy becomes {@code volatile-lru}, and keys that have an expiry are evicted at random. */
        EVICT_VOLATILE("%s evicts keys that have an expiry for %t"),
        /** The policy becomes {@code allkeys-lru}, and keys are evicted at random. */
        EVICT_ANY("%s evicts any keys for %t"),
        /** The policy becomes {@code noeviction}, and writes that take memory are refused. */
        FULL("%s is out of memory for %t"),
        /** A Cluster slot that is in use moves to another shard, key by key. Other topologies ignore it. */
        MOVE_SLOT("a slot leaves %s within %t"),
        /** A pause that begins just before or after one of the client's next few remote calls or steps. */
        PAUSE_AT_CALL("%c pauses for %t at one of its next remote calls"),
        /** A crash at such a moment. */
        CRASH_AT_CALL("%c crashes at one of its next remote calls, and is down for %t"),
        /** The client does not exist before this moment. It has no amount. */
        JOIN("%c starts for the first time"),
        /** The application stops and closes its client. A new process takes its place. */
        CLOSE("%c shuts down cleanly, and is away for %t"),
        /** Sentinels promote a replica, and then the old primary again, before it has followed. Others ignore it. */
        FAILBACK("%s is replaced, and is made the primary again %t later");

        private final String wording;

        Kind(String wording) {
            this.wording = wording;
        }

        /** Whether the amount is a length of time, rather than a change to a clock. */
        public boolean lasts() {
            return !isRate() && this != SERVER_CLOCK_JUMP && this != FLUSH && this != JOIN;
        }

        /** Whether the amount is in parts per million. */
        public boolean isRate() {
            return this == CLIENT_CLOCK_RATE || this == SERVER_CLOCK_RATE;
        }

        /** Whether the fault's client matters. */
        public boolean hasClient() {
            return wording.contains("%c");
        }

        /** Whether the fault's server matters. */
        public boolean hasServer() {
            return wording.contains("%s");
        }
    }

    public Fault {
        present("kind", kind);
        if (atMillis < 0 || client < ALL || server < ALL || (kind.lasts() && amount < 0)) {
            throw new IllegalArgumentException(
                    "A fault's time, client, server and length must not be negative, but are " + atMillis + ", "
                            + client + ", " + server + " and " + amount);
        }
        if (kind.isRate() && Math.abs((long) amount) > MAX_PPM) {
            throw new IllegalArgumentException("A clock can be off by at most " + MAX_PPM + " ppm, not " + amount);
        }
    }

    /** Whether leases stay exclusive under this fault, with the default drift allowance. */
    public boolean isWithinGuarantees() {
        return switch (kind) {
            case CLIENT_CLOCK_RATE, SERVER_CLOCK_RATE -> Math.abs(amount) <= MAX_SAFE_PPM;
            case SERVER_CLOCK_JUMP -> amount <= 0;
            case FLUSH -> false;
            default -> true;
        };
    }

    /** Says in words what happens, given the server's name. */
    public String describe(String serverName) {
        String rate = String.format(Locale.ROOT, "%.2f%% %s", Math.abs(amount) / 1e4, amount < 0 ? "slow" : "fast");
        return kind.wording
                .replace("%c", client == ALL ? "every client" : "client " + client)
                .replace("%s", serverName)
                .replace("%t", amount + " ms")
                .replace("%r", rate);
    }

    /** Returns Java source that makes this fault. */
    @Override
    public String toString() {
        return "new Fault(Kind." + kind + ", " + atMillis + ", " + client + ", " + server + ", " + amount + ")";
    }
}
