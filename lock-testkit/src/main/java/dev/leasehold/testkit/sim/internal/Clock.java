package dev.leasehold.testkit.sim.internal;

/** One machine's clock, as a function of true time. */
final class Clock {
    private final Events events;
    private long changedAt;
    private long readingThen;
    private double rate = 1;

    Clock(Events events, long firstReading) {
        this.events = events;
        readingThen = firstReading;
    }

    long nanos() {
        return readingThen + (long) ((events.now() - changedAt) * rate);
    }

    /** The true time in which this clock advances by at least {@code nanos}, at its present rate. */
    long trueNanos(long nanos) {
        return (long) Math.min(nanos / rate, 1e18) + 2;
    }

    void setRate(int partsPerMillion) {
        jump(0);
        rate = 1 + partsPerMillion / 1e6;
    }

    void jump(long nanos) {
        readingThen = nanos() + nanos;
        changedAt = events.now();
    }
}
