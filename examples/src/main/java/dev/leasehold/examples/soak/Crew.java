package dev.leasehold.examples.soak;

import dev.leasehold.examples.support.WorkerSettings;
import dev.leasehold.testkit.JavaProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The worker processes, and the faults that befall them. */
final class Crew implements AutoCloseable {
    private static final int WORKERS = 3;

    private final WorkerSettings settings;
    private final List<JavaProcess> workers = new ArrayList<>();
    private final Semaphore ready = new Semaphore(0);
    private final AtomicLong refusals = new AtomicLong();

    Crew(WorkerSettings settings, Random random) throws InterruptedException {
        this.settings = settings;
        for (int i = 0; i < WORKERS; i++) {
            workers.add(startWorker(random));
        }
        awaitReady(WORKERS);
    }

    /** Freezes a worker for two to three lease times. */
    void freezeOne(Random random) throws InterruptedException {
        JavaProcess worker = workers.get(random.nextInt(WORKERS));
        long leaseMillis = settings.leaseTime().toMillis();
        worker.freeze();
        Thread.sleep(2 * leaseMillis + random.nextLong(leaseMillis));
        worker.resume();
    }

    void killAndReplaceOne(Random random) throws InterruptedException {
        requireAllAlive();
        int index = random.nextInt(WORKERS);
        workers.get(index).kill();
        workers.set(index, startWorker(random));
        awaitReady(1);
    }

    void requireAllAlive() {
        for (JavaProcess worker : workers) {
            if (!worker.isAlive()) {
                throw new IllegalStateException(worker + " ended by itself");
            }
        }
    }

    /** How many claims and writes the fence has refused. */
    long refusals() {
        return refusals.get();
    }

    @Override
    public void close() {
        workers.forEach(JavaProcess::close);
    }

    private JavaProcess startWorker(Random random) {
        return settings.process(BalanceWorker.class)
                .args(Long.toString(random.nextLong()))
                .onLine(line -> {
                    switch (line) {
                        case BalanceWorker.READY -> ready.release();
                        case BalanceWorker.REFUSED -> refusals.incrementAndGet();
                        default -> System.err.println(line);
                    }
                })
                .start();
    }

    private void awaitReady(int count) throws InterruptedException {
        if (!ready.tryAcquire(count, 90, TimeUnit.SECONDS)) {
            throw new IllegalStateException("A worker did not start");
        }
    }
}
