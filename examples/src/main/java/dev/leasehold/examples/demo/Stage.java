package dev.leasehold.examples.demo;

import dev.leasehold.examples.support.WorkerSettings;
import dev.leasehold.testkit.JavaProcess;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** What the scenes share: the workers, the orders and the narration. */
final class Stage implements AutoCloseable {
    private static final int WORKERS = 4;
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final WorkerSettings settings;
    private final Orders orders;
    private final List<Worker> workers;
    private final long startNanos = System.nanoTime();

    Stage(WorkerSettings settings, Orders orders) throws InterruptedException {
        this.settings = settings;
        this.orders = orders;
        this.workers = IntStream.rangeClosed(1, WORKERS)
                .mapToObj(number -> new Worker(
                        number,
                        settings.process(OrderWorker.class).args("" + number).start()))
                .toList();
        for (Worker worker : workers) {
            worker.reply();
        }
        System.out.printf(
                "Started %d worker processes. Leases last %d ms, orders are in H2, and fencing is %s.%n",
                WORKERS, settings.leaseTime().toMillis(), settings.fenced() ? "on" : "OFF");
    }

    WorkerSettings settings() {
        return settings;
    }

    Orders orders() {
        return orders;
    }

    List<Worker> livingWorkers() {
        return workers.stream().filter(worker -> worker.process().isAlive()).toList();
    }

    void announce(String title) {
        System.out.printf("%n%s%n", title);
    }

    void tell(String event) {
        System.out.printf("  %4.1f s  %s%n", (System.nanoTime() - startNanos) / 1e9, event);
    }

    @Override
    public void close() {
        workers.forEach(worker -> worker.process().close());
    }

    /** An {@link OrderWorker}, which answers each line with one line. */
    record Worker(int number, JavaProcess process) {
        String ask(String command) throws InterruptedException {
            process.send(command);
            return reply();
        }

        String reply() throws InterruptedException {
            return this + " " + process.readLine(PATIENCE);
        }

        @Override
        public String toString() {
            return "worker " + number;
        }
    }
}
