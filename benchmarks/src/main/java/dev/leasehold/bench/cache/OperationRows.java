package dev.leasehold.bench.cache;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Load;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Subject.Role;
import dev.leasehold.bench.harness.Target;
import dev.leasehold.bench.harness.Topology;
import dev.leasehold.bench.harness.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The cache's operations on each caller's own keys, beside JetCache. Redisson's map cache is left out, since it runs a
 * script where JetCache sends one command.
 */
public final class OperationRows {
    private static final Metric PUT = Metric.higher("put/s");
    private static final Metric PUT_WITH_TTL = Metric.higher("put with a ttl/s");
    private static final Metric GET = Metric.higher("get/s");
    private static final Metric GET_ALL = Metric.higher("getAll of 20/s");
    private static final Metric INVALIDATE = Metric.higher("put and invalidate/s");
    private static final List<Metric> METRICS = List.of(PUT, PUT_WITH_TTL, GET, GET_ALL, INVALIDATE);
    private static final List<Metric> READS = List.of(GET, GET_ALL);
    private static final int BULK = 20;
    private static final String VALUE = "x".repeat(256);

    private OperationRows() {}

    public static List<Row> rows() {
        return List.of(
                row("breadth-cache-64", "cache, 64 callers, their own keys", Topology.STANDALONE, 64),
                row("breadth-cache-1", "cache, 1 caller", Topology.STANDALONE, 1),
                row("breadth-replica-cache-64", "a replica, cache, 64 callers", Topology.REPLICATED, 64),
                row("breadth-replica-cache-1", "a replica, cache, 1 caller", Topology.REPLICATED, 1),
                row("breadth-cluster-cache", "3 primaries, cache, 64 callers, their own keys", Topology.CLUSTER, 64));
    }

    private static Row row(String id, String title, Topology topology, int callers) {
        List<Subject> subjects = new ArrayList<>(List.of(
                new Subject(Subject.LEASEHOLD, Role.OURS, topology, load(Store::leasehold, callers)),
                new Subject("jetcache", Role.PEER, topology, load(Store::jetCache, callers))));
        if (callers == 1) {
            subjects.add(new Subject("plain", Role.LIMIT, topology, load(Store::plain, callers)));
        }
        // The peer's one command for each operation leaves no room for twice its rate.
        List<Target> targets = METRICS.stream()
                .map(metric -> Target.overBestPeer(metric, READS.contains(metric) ? 1 : 1.2))
                .toList();
        return new Row(id, title, subjects, METRICS, targets);
    }

    private static Workload.Factory load(Function<Endpoints, Store> connect, int callers) {
        return endpoints -> new Callers(connect.apply(endpoints), callers);
    }

    /** A caller's keys: one that it writes and reads, one that it invalidates, and those that it reads together. */
    private record Keys(String kept, String dropped, Set<String> bulk) {
        static Keys of(int caller) {
            Set<String> bulk =
                    IntStream.range(0, BULK).mapToObj(i -> caller + ":" + i).collect(Collectors.toSet());
            return new Keys(caller + ":kept", caller + ":dropped", bulk);
        }
    }

    /** Each operation gets half of a run's length. */
    private static final class Callers implements Workload {
        private final Store store;
        private final List<Keys> callers;

        Callers(Store store, int count) {
            this.store = store;
            callers = IntStream.range(0, count).mapToObj(Keys::of).toList();
            callers.forEach(keys -> keys.bulk().forEach(key -> store.put().accept(key, VALUE)));
        }

        @Override
        public Map<Metric, Double> run(Duration length) throws Exception {
            Map<Metric, Double> rates = Map.of(
                    PUT, rate(length, keys -> store.put().accept(keys.kept(), VALUE)),
                    PUT_WITH_TTL, rate(length, keys -> store.putWithTtl().put(keys.kept(), VALUE, anyTtl())),
                    GET, rate(length, keys -> require(store.get().test(keys.kept()), "A value is missing")),
                    GET_ALL,
                            rate(
                                    length,
                                    keys -> require(
                                            store.getAll().applyAsLong(keys.bulk()) == BULK, "Values are missing")),
                    INVALIDATE,
                            rate(length, keys -> {
                                store.put().accept(keys.dropped(), VALUE);
                                store.invalidate().accept(keys.dropped());
                            }));
            callers.forEach(keys -> require(!store.get().test(keys.dropped()), "An invalidated value is still there"));
            return rates;
        }

        private static Duration anyTtl() {
            return Duration.ofSeconds(ThreadLocalRandom.current().nextLong(60, 7200));
        }

        private double rate(Duration length, Consumer<Keys> operation) throws Exception {
            return Load.onThreads(callers.size(), length.dividedBy(2), i -> () -> operation.accept(callers.get(i)))
                    .perSecond();
        }

        private static void require(boolean condition, String otherwise) {
            if (!condition) {
                throw new IllegalStateException(otherwise);
            }
        }

        @Override
        public void close() {
            store.closer().run();
        }
    }
}
