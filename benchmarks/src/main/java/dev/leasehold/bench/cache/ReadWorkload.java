package dev.leasehold.bench.cache;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Load;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Peers;
import dev.leasehold.bench.harness.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import redis.clients.jedis.UnifiedJedis;

/** Threads of one client read as fast as they can. Every answer's size and the number of loads are checked. */
final class ReadWorkload implements Workload {
    static final Metric KEYS = Metric.higher("keys/s");
    private static final int BULK = 100;

    enum Pattern {
        ONE_KEY,
        OWN_KEY,
        NEW_KEYS,
        BULK_OF_OWN_KEYS
    }

    private final Pattern pattern;
    private final int threads;
    private final int valueBytes;
    private final Reader reader;
    private final UnifiedJedis admin;
    private final LongAdder loads = new LongAdder();
    private int runs;

    ReadWorkload(Endpoints endpoints, Reader.Kind kind, Pattern pattern, int threads, int valueBytes) {
        this.pattern = pattern;
        this.threads = threads;
        this.valueBytes = valueBytes;
        String value = "x".repeat(valueBytes);
        admin = Peers.jedis(endpoints);
        reader = kind.open(endpoints, key -> {
            loads.increment();
            return value;
        });
    }

    @Override
    public Map<Metric, Double> run(Duration length) throws Exception {
        // No subject should pay for the keys that another has left.
        admin.flushAll();
        runs++;
        List<Load.Operation> operations = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            operations.add(operation(runs + ":" + thread + ":"));
            operations.get(thread).run();
        }
        loads.reset();
        Load.Outcome outcome = Load.onThreads(threads, length, operations::get);
        long expected = pattern == Pattern.NEW_KEYS ? outcome.total() : 0;
        if (loads.sum() != expected) {
            throw new IllegalStateException(loads.sum() + " loads, where " + expected + " were needed");
        }
        return Map.of(KEYS, outcome.perSecond() * (pattern == Pattern.BULK_OF_OWN_KEYS ? BULK : 1));
    }

    private Load.Operation operation(String prefix) {
        return switch (pattern) {
            case ONE_KEY -> () -> check(reader.get().get("hot").length(), valueBytes);
            case OWN_KEY -> () -> check(reader.get().get(prefix).length(), valueBytes);
            case NEW_KEYS -> {
                AtomicLong next = new AtomicLong();
                yield () ->
                        check(reader.get().get(prefix + next.incrementAndGet()).length(), valueBytes);
            }
            case BULK_OF_OWN_KEYS -> {
                Set<String> keys =
                        IntStream.range(0, BULK).mapToObj(i -> prefix + i).collect(Collectors.toSet());
                yield () -> check(reader.getAll().apply(keys).size(), BULK);
            }
        };
    }

    private static void check(int size, int expected) {
        if (size != expected) {
            throw new IllegalStateException("An answer has size " + size + ", not " + expected);
        }
    }

    @Override
    public void close() {
        reader.closer().run();
        admin.close();
    }
}
