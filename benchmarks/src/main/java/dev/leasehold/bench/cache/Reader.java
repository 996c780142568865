package dev.leasehold.bench.cache;

import dev.leasehold.bench.harness.Endpoints;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One client of a read-through cache. {@code closer} ends its connections. */
record Reader(Get get, Function<Set<String>, Map<String, String>> getAll, Runnable closer) {
    static final Duration TTL = Duration.ofMinutes(10);

    interface Get {
        String get(String key) throws Exception;
    }

    /** A way to make readers, which call {@code loader} on a miss. */
    interface Kind {
        Reader open(Endpoints endpoints, UnaryOperator<String> loader);
    }
}
