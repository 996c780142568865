package dev.leasehold.testkit.sim.internal;

/** Tracks when a run is outside what the library promises, and for no longer than the cause can matter. */
public final class Guarantees {
    private final World world;
    private long overlapsExcusedUntil = -1;
    private boolean clockStepped;
    private boolean dataLost;

    Guarantees(World world) {
        this.world = world;
    }

    /** Whether two valid leases on one name would now break a promise. */
    public boolean promiseExclusion() {
        return promiseExclusionAt(world.now());
    }

    boolean promiseExclusionAt(long time) {
        return time > overlapsExcusedUntil;
    }

    /** A lost counter is made up for by the server's clock, unless that has moved too. */
    public boolean promiseGrowingTokens() {
        return !(clockStepped && dataLost);
    }

    /** A server has dropped keys without a sign. Their holders may feel sure until their leases run out. */
    public void keysVanished() {
        // The slowest clock within the bound stretches a lease by less than its allowance.
        long until = world.now() + world.schedule().leaseTime().toNanos();
        overlapsExcusedUntil = Math.max(overlapsExcusedUntil, until);
    }

    void driftExceeded() {
        overlapsExcusedUntil = Long.MAX_VALUE;
    }

    void clockStepped() {
        clockStepped = true;
    }

    void dataLost() {
        dataLost = true;
    }
}
