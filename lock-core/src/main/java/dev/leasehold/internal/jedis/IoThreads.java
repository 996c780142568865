package dev.leasehold.internal.jedis;

import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A link's threads for blocking I/O. A task often starts the next as its last act, as when a failed request is tried
 * again. That one stays on the same thread, where a plain pool would find it busy and start another.
 */
final class IoThreads {
    private static final long KEEP_ALIVE_SECONDS = 10;

    private final ThreadPoolExecutor pool;

    @SuppressWarnings("ThreadLocalUsage") // Only this pool's threads set it, and they end with the pool.
    private final ThreadLocal<@Nullable Worker> current = new ThreadLocal<>();

    IoThreads(ThreadFactory threads) {
        pool = new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, KEEP_ALIVE_SECONDS, TimeUnit.SECONDS, new SynchronousQueue<>(), threads);
    }

    /** @throws RejectedExecutionException after {@link #close} */
    void execute(Runnable task) {
        Worker worker = current.get();
        if (worker != null && worker.isEnding && worker.next == null && !isClosed()) {
            worker.next = task;
        } else {
            pool.execute(new Worker(task));
        }
    }

    /** For a task to say that it will not block again. */
    void noteTaskIsEnding() {
        Worker worker = current.get();
        if (worker != null) {
            worker.isEnding = true;
        }
    }

    boolean isClosed() {
        return pool.isShutdown();
    }

    void close() {
        pool.shutdown();
    }

    private final class Worker implements Runnable {
        private @Nullable Runnable next;
        private boolean isEnding;

        Worker(Runnable first) {
            next = first;
        }

        @Override
        public void run() {
            try {
                current.set(this);
            } catch (OutOfMemoryError full) {
                // The task must still run, and its successor then gets another thread.
            }
            for (Runnable task = next; task != null; task = next) {
                next = null;
                isEnding = false;
                try {
                    task.run();
                } catch (Throwable e) {
                    // The loop has reported it, and the next task still has to run.
                }
            }
        }
    }
}
