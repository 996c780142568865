package dev.leasehold.internal.runtime;

import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How the library makes threads and tells them apart. */
public final class Threads {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final AtomicInteger NUMBER = new AtomicInteger();

    // Thread.isVirtual() is newer than Java 17.
    private static final ClassValue<Boolean> VIRTUAL = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return type.getName().equals("java.lang.VirtualThread");
        }
    };

    private Threads() {}

    public static ThreadFactory named(String job) {
        return task -> {
            Thread thread = new Thread(null, task, "leasehold-" + job + "-" + NUMBER.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static boolean isVirtual(Thread thread) {
        return VIRTUAL.get(thread.getClass());
    }

    static void runLogged(Runnable task, String what) {
        try {
            task.run();
        } catch (Throwable e) {
            LOG.error("{} failed", what, e);
        }
    }
}
