package dev.leasehold.lock;

import static dev.leasehold.lock.Waits.PATIENCE;
import static dev.leasehold.lock.Waits.resultOf;
import static java.time.Duration.ofMillis;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockOptions;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.coordination.DelayQueue;
import dev.leasehold.coordination.LeaderElection;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.support.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** A process with a small heap, which it fills, or runs out of stack. Arguments: the job and the URI. It prints "done" if all went well. */
public final class FullHeapChild {
    private static final int CLIENTS = 4;
    private static final List<String> NAMES =
            IntStream.range(0, 500).mapToObj(i -> "deep:" + i).toList();
    private static final long FULL_NANOS = ofMillis(1500).toNanos();
    private static final long LONG_FULL_NANOS = ofMillis(3800).toNanos();

    private static volatile boolean stop;
    private static volatile boolean wasFull;
    private static int names;
    private static int successes;

    @SuppressWarnings("unused") // It keeps the heap full.
    private static volatile Object[] ballast;

    private FullHeapChild() {}

    public static void main(String[] args) throws Exception {
        List<LockClient> clients = new ArrayList<>();
        // Each client's threads ask for memory while there is none, and each time costs a full collection.
        int count = args[0].equals("outlast") ? 1 : CLIENTS;
        for (int i = 0; i < count; i++) {
            clients.add(
                    LockClient.builder().uri(args[1]).leaseTime(ofMillis(900)).build());
        }
        switch (args[0]) {
            case "fill" -> workWhileTheHeapIsFull(clients);
            case "outlast" -> returnFromCallbacksWhileTheHeapStaysFull(clients.get(0));
            case "recurse" -> workAtTheEndOfTheStack(clients.get(0));
            case "read" -> readMoreThanFits(clients.get(0));
            default -> throw new IllegalArgumentException(args[0]);
        }
        for (int i = 0; i < count; i++) {
            clients.get(i).acquire("shared", PATIENCE).close();
            clients.get(i).acquire("own:" + i, PATIENCE).close();
            clients.get(i).close();
        }
        System.out.println("done");
    }

    private static void workWhileTheHeapIsFull(List<LockClient> clients) throws Exception {
        List<Thread> workers = new ArrayList<>();
        List<CompletionStage<LossReason>> losses = new ArrayList<>();
        List<CompletableFuture<Lease>> waits = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            LockClient client = clients.get(i);
            // Loads the classes of a loss, which a full heap could leave uninitialized for good.
            resultOf(client.acquire("warm-up", PATIENCE, LockOptions.fixedLease(ofMillis(100)))
                    .lost());
            for (String name : List.of("shared", "own:" + i)) {
                workers.add(new Thread(() -> cycle(client, name)));
            }
        }
        workers.forEach(Thread::start);
        for (int i = 0; i < CLIENTS; i++) {
            LockClient client = clients.get(i);
            losses.add(client.acquire("fixed:" + i, PATIENCE, LockOptions.fixedLease(ofMillis(1100)))
                    .lost());
            waits.add(client.acquireAsync("fixed:" + i, PATIENCE));
        }
        fillTheHeap(FULL_NANOS, 0);
        stop = true;
        for (Thread worker : workers) {
            worker.join();
        }
        for (int i = 0; i < CLIENTS; i++) {
            resultOf(losses.get(i));
            // It may have been granted and lost, or have failed. It must not be left waiting.
            resultOf(waits.get(i).handle((lease, error) -> true));
        }
    }

    /** The callbacks' threads wait for memory to go on with, and give up before it comes. */
    private static void returnFromCallbacksWhileTheHeapStaysFull(LockClient client) throws Exception {
        resultOf(client.acquire("warm-up", PATIENCE, LockOptions.fixedLease(ofMillis(100)))
                .lost());
        Semaphore terms = new Semaphore(0);
        Semaphore revocations = new Semaphore(0);
        Semaphore deliveries = new Semaphore(0);
        LeaderElection.join(client, "leader", new LeaderElection.Listener() {
            @Override
            public void elected(Lease term) {
                returnOnceFull(terms);
            }

            @Override
            public void revoked(Lease term) {
                revocations.release();
            }
        });
        DelayQueue queue = DelayQueue.of(client, "tasks");
        queue.consume(task -> returnOnceFull(deliveries));
        queue.schedule("task", Duration.ZERO);
        terms.acquire();
        deliveries.acquire();
        fillTheHeap(LONG_FULL_NANOS, 200_000_000);
        expect(deliveries, "second delivery");
        expect(revocations, "end of the first term");
        expect(terms, "second term");
    }

    private static void returnOnceFull(Semaphore calls) {
        calls.release();
        while (!wasFull) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private static void expect(Semaphore calls, String what) throws InterruptedException {
        if (!calls.tryAcquire(PATIENCE.toNanos(), TimeUnit.NANOSECONDS)) {
            throw new AssertionError("There was no " + what);
        }
    }

    private static void cycle(LockClient client, String name) {
        while (!stop) {
            try {
                client.acquire(name, PATIENCE).close();
            } catch (Throwable expectedWhileFull) {
                // The next round shows whether the client recovered.
            }
            LockSupport.parkNanos(1_000_000);
        }
    }

    /** It goes on taking whatever the clients free, until the time is up. */
    private static void fillTheHeap(long nanos, long pauseNanos) {
        int size = 1 << 16;
        long until = 0;
        while (size > 1 || until - System.nanoTime() > 0) {
            try {
                Object[] next = new Object[size];
                next[0] = ballast;
                ballast = next;
            } catch (OutOfMemoryError full) {
                if (size > 1) {
                    size /= 16;
                    until = System.nanoTime() + nanos;
                } else {
                    wasFull = true;
                    LockSupport.parkNanos(pauseNanos);
                }
            }
        }
        ballast = null;
    }

    /** Each call has a little more stack than the last, so the overflow comes at one point of the client after another. */
    private static void workAtTheEndOfTheStack(LockClient client) throws Exception {
        try (Lease bystander = client.acquire("bystander", PATIENCE)) {
            client.acquire("shared", PATIENCE).close();
            Thread other = new Thread(() -> cycle(client, "own:0"));
            other.start();
            Thread deep = new Thread(null, () -> recurseThenAcquire(client), "deep", 256 * 1024);
            deep.start();
            deep.join();
            stop = true;
            other.join();
            for (String name : NAMES) {
                // A lease whose handle was lost with the stack is given up once the handle is collected.
                if (client.inspect(name).isPresent()) {
                    System.gc();
                }
                client.acquire(name, PATIENCE).close();
            }
            bystander.ensureValid();
        }
    }

    /** Returns true once the stack is enough for a whole cycle. */
    @SuppressWarnings("InfiniteRecursion") // The overflow ends it.
    private static boolean recurseThenAcquire(LockClient client) {
        try {
            if (recurseThenAcquire(client)) {
                return true;
            }
        } catch (StackOverflowError expected) {
            // This is the deepest frame that can go on.
        }
        try {
            client.tryAcquire(NAMES.get(names++ % NAMES.size())).ifPresent(Lease::close);
            return ++successes > 20;
        } catch (StackOverflowError | LockUnavailableException expected) {
            return false;
        }
    }

    private static void readMoreThanFits(LockClient client) throws InterruptedException {
        ClientSpi spi = client.spi();
        byte[][] keys = {Text.bytes("huge")};
        try (Lease lease = client.acquire("held", PATIENCE)) {
            try {
                spi.<Reply>request(
                        "read",
                        done -> spi.redis("test").send(new Request(Operation.get(0), keys, new byte[0][], done)));
                throw new AssertionError("The reply cannot have fitted");
            } catch (LockUnavailableException e) {
                System.out.println("failed: " + e.getMessage());
            }
            lease.ensureValid();
        }
    }
}
