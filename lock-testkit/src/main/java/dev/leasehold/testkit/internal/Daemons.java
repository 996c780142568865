package dev.leasehold.testkit.internal;

/** Starts the fixtures' threads, which never keep a JVM alive. */
public final class Daemons {
    private Daemons() {}

    public static Thread start(String name, Runnable work) {
        Thread thread = create(name, work);
        thread.start();
        return thread;
    }

    static Thread create(String name, Runnable work) {
        Thread thread = new Thread(work, "testkit-" + name);
        thread.setDaemon(true);
        return thread;
    }
}
