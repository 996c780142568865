package dev.leasehold.bench;

import dev.leasehold.bench.cache.CacheRows;
import dev.leasehold.bench.cache.OperationRows;
import dev.leasehold.bench.harness.Catalog;
import dev.leasehold.bench.harness.Harness;
import dev.leasehold.bench.locks.BreadthRows;
import dev.leasehold.bench.locks.LockRows;
import dev.leasehold.bench.locks.NetworkRows;
import dev.leasehold.bench.locks.QuorumRows;
import dev.leasehold.bench.primitives.AdapterRows;
import dev.leasehold.bench.primitives.PrimitiveRows;
import dev.leasehold.bench.recovery.RecoveryRows;
import dev.leasehold.bench.scale.ScaleRows;
import java.util.List;
import java.util.stream.Stream;

/** The benchmark command. Its settings are system properties, described in docs/benchmarks.md. */
public final class Bench {
    private Bench() {}

    static Catalog catalog() {
        return new Catalog()
                .add("locks", LockRows.standalone())
                .add("network", NetworkRows.rows())
                .add("cluster", LockRows.cluster())
                .add("quorum", QuorumRows.rows())
                .add("cache", CacheRows.rows())
                .add("primitives", PrimitiveRows.standalone())
                .add("adapters", AdapterRows.rows())
                .add(
                        "breadth",
                        Stream.of(BreadthRows.rows(), PrimitiveRows.breadth(), OperationRows.rows())
                                .flatMap(List::stream)
                                .toList())
                .add("recovery", RecoveryRows.rows())
                .add("scale", ScaleRows.rows());
    }

    public static void main(String[] args) throws Exception {
        new Harness(catalog(), Bench.class).runAndExit(args);
    }
}
