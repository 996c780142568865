package dev.leasehold.bench.cache;

import dev.leasehold.LockClient;
import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Workload;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.GuardedCache;
import dev.leasehold.cache.KeyFilter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Builds a filter of a million keys, and asks Redis about every one of them and about as many others. */
final class FilterWorkload implements Workload {
    static final Metric ERROR_RATIO = Metric.lower("error rate / configured");
    static final Metric FALSE_NEGATIVES = Metric.lower("false negatives");

    private static final int KEYS = 1_000_000;
    private static final double ERROR_RATE = 0.01;

    private final LockClient locks;
    private @Nullable Map<Metric, Double> measured;

    FilterWorkload(Endpoints endpoints) {
        locks = LockClient.connect(endpoints.uri());
    }

    /** Measures once: the hashes are fixed, so every run would count the same. */
    @Override
    public Map<Metric, Double> run(Duration length) throws InterruptedException {
        if (measured == null) {
            KeyFilter filter = GuardedCache.builder(locks, "filtered", Codec.utf8())
                    .bloomFilter(KEYS, ERROR_RATE)
                    .build()
                    .filter();
            List<String> members = keysFrom(0);
            filter.rebuild(members::forEach);
            measured = Map.of(
                    FALSE_NEGATIVES,
                    (double) (KEYS - filter.retainAdmitted(members).size()),
                    ERROR_RATIO,
                    filter.retainAdmitted(keysFrom(KEYS)).size() / (KEYS * ERROR_RATE));
        }
        return measured;
    }

    private static List<String> keysFrom(int first) {
        return IntStream.range(first, first + KEYS)
                .mapToObj(id -> "product:" + id)
                .toList();
    }

    @Override
    public void close() {
        locks.close();
    }
}
