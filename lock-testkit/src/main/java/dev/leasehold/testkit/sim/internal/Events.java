package dev.leasehold.testkit.sim.internal;

import java.util.PriorityQueue;

/** True virtual time, in nanoseconds, and what is due in it. Events of one moment keep their order. */
public final class Events {
    public static final long MICROS = 1000;
    public static final long MILLIS = 1_000_000;
    public static final long SECONDS = 1_000_000_000;

    private final PriorityQueue<Event> queue = new PriorityQueue<>();
    private long now;
    private long made;

    private record Event(long time, long sequence, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(sequence, other.sequence);
        }
    }

    public long now() {
        return now;
    }

    public void at(long time, Runnable task) {
        queue.add(new Event(Math.max(time, now), made++, task));
    }

    public void in(long delay, Runnable task) {
        at(now + delay, task);
    }

    /** Runs the next event that is due by {@code limit}. If there is none, moves time there and returns false. */
    boolean step(long limit) {
        Event next = queue.peek();
        if (next == null || next.time > limit) {
            now = Math.max(now, limit);
            return false;
        }
        queue.remove();
        now = next.time;
        next.task.run();
        return true;
    }
}
