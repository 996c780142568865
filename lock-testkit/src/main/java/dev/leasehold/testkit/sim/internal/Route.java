package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MICROS;

import dev.leasehold.testkit.sim.Fault.Kind;
import java.util.SplittableRandom;

/** The network between one client and one server. */
public final class Route {
    static final long LOST = Long.MAX_VALUE;

    private static final int KINDS = Kind.values().length;

    final SimServer server;

    /** Changes whenever the connections on this route are reset. */
    int resets;

    private final World world;
    private final SplittableRandom random;
    private final long latency;
    private final long[] impairedUntil = new long[KINDS];

    Route(World world, SimServer server, SplittableRandom random) {
        this.world = world;
        this.server = server;
        this.random = random;
        latency = (random.nextInt(4) == 0 ? 2000 : 100) * MICROS;
    }

    /** Applies one of the faults of the network from now until a true time. */
    @SuppressWarnings("EnumOrdinal") // An array, because every message looks here.
    public void impair(Kind kind, long until) {
        impairedUntil[kind.ordinal()] = Math.max(until(kind), until);
        if (kind == Kind.DISCONNECT) {
            resets++;
            server.checkSubscriptions();
        }
    }

    @SuppressWarnings("EnumOrdinal")
    long until(Kind kind) {
        return impairedUntil[kind.ordinal()];
    }

    boolean has(Kind kind) {
        return world.now() < until(kind);
    }

    long latency() {
        return latency + random.nextLong(latency);
    }

    long randomNanos(long bound) {
        return random.nextLong(bound);
    }

    /** When a message that is sent now arrives, or {@link #LOST}. */
    long arrival(Kind loss, Kind delay) {
        if (has(Kind.PARTITION) || has(loss)) {
            world.count("messages lost");
            return LOST;
        }
        if (has(delay)) {
            world.count("messages delayed");
        }
        return Math.max(world.now(), until(delay)) + latency();
    }
}
