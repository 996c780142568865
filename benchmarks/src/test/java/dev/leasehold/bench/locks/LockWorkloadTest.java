package dev.leasehold.bench.locks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Subject.Role;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

class LockWorkloadTest {
    private static final Shape CONTENDED = Shape.of(2, 2, Names.ONE).holding(Duration.ofMillis(20));

    @Test
    void aLockThatExcludesNobodyIsCaught() {
        assertThatThrownBy(() -> run(new Locker.Blocking((name, section) -> section.run(), () -> {})))
                .hasMessageContaining("OVERLAP");
    }

    @Test
    void anAsynchronousLockThatExcludesNobodyIsCaught() {
        Locker.AsyncCycle unguarded = (name, section) -> {
            section.run();
            return CompletableFuture.completedFuture(null);
        };

        assertThatThrownBy(() -> run(new Locker.Async(unguarded, () -> {}))).hasMessageContaining("OVERLAP");
    }

    @Test
    void aSoundLockPassesAndCannotBeatTheLimitOfItsHold() throws Exception {
        Lock lock = new ReentrantLock();

        Map<Metric, Double> figures = run(Locker.ofLocks(name -> lock, () -> {}));

        assertThat(figures.get(LockWorkload.SHARE_OF_LIMIT)).isPositive().isLessThanOrEqualTo(100);
    }

    private static Map<Metric, Double> run(Locker locker) throws Exception {
        Library library = new Library("test", Role.OURS, endpoints -> locker);
        try (LockWorkload workload = new LockWorkload(library, CONTENDED, new Endpoints(false, List.of(), List.of()))) {
            return workload.run(Duration.ofMillis(700));
        }
    }
}
