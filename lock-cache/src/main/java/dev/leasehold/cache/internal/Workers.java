package dev.leasehold.cache.internal;

import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.support.Interruptible;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;

/** Runs blocking tasks on the client's threads, up to a number at a time, in order. For any thread. */
final class Workers {
    private final EventLoop loop;
    private final int limit;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private final Set<Interruptible> running = new LinkedHashSet<>();
    private volatile boolean closed;

    Workers(EventLoop loop, int limit) {
        this.loop = loop;
        this.limit = limit;
    }

    boolean isClosed() {
        return closed;
    }

    /** The task deals with its own exceptions. */
    void execute(Runnable task) {
        loop.run(() -> {
            waiting.add(task);
            startNext();
        });
    }

    /** Drops the tasks that are waiting, and interrupts the others. */
    void close() {
        closed = true;
        loop.call(() -> List.copyOf(running)).forEach(Interruptible::interrupt);
    }

    private void startNext() {
        if (closed) {
            waiting.clear();
        } else if (running.size() < limit && !waiting.isEmpty()) {
            Runnable task = waiting.remove();
            Interruptible run = new Interruptible();
            running.add(run);
            Runnable ended = () -> {
                running.remove(run);
                startNext();
            };
            loop.work(
                    () -> {
                        var unused = run.run(task::run);
                        loop.run(ended);
                    },
                    ended);
        }
    }
}
