package dev.leasehold.bench.primitives;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Load;
import dev.leasehold.bench.harness.Metric;
import dev.leasehold.bench.harness.Row;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Target;
import dev.leasehold.bench.harness.Topology;
import dev.leasehold.bench.harness.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Each primitive beside its counterpart. A run is half one caller alone, and half 4 clients x 8 callers on one name. */
public final class PrimitiveRows {
    static final Duration MINIMUM_HOLD = Duration.ofMillis(100);
    static final Duration FLUSH_INTERVAL = Duration.ofMillis(100);
    static final int BATCH_SIZE = 500;
    static final int CALLERS_PER_CLIENT = 8;

    private static final int CLIENTS = 4;
    private static final Metric CONTENDED = Metric.higher("contended, ops/s");
    private static final Metric ALONE = Metric.higher("uncontended, ops/s");

    private PrimitiveRows() {}

    private interface Library extends BiFunction<Endpoints, Arena, Party> {}

    public static List<Row> rows() {
        return List.of(
                row(
                        "read-write",
                        "read-write lock, one write in ten",
                        OurParties::readWrite,
                        "redisson",
                        PeerParties::readWrite),
                row(
                        "semaphore",
                        "semaphore of 4 leased permits",
                        OurParties::semaphore,
                        "redisson",
                        PeerParties::semaphore),
                row("multi-lock", "multi-lock on 3 names", OurParties::multiLock, "redisson", PeerParties::multiLock),
                row(
                        "leader",
                        "join an election, be elected, leave",
                        OurParties::leader,
                        "redisson",
                        PeerParties::leader),
                row("run-once", "run a job or skip it", OurParties::runOnce, "shedlock", PeerParties::runOnce),
                row(
                        "delay-queue",
                        "schedule a due task, until it is handled",
                        OurParties::delayQueue,
                        "redisson",
                        PeerParties::delayQueue),
                row(
                        "write-behind",
                        "write new keys, until all are flushed",
                        OurParties::writeBehind,
                        "redisson",
                        PeerParties::writeBehind));
    }

    private static Row row(String id, String title, Library ours, String peerName, Library peer) {
        List<Subject> subjects = List.of(
                new Subject(
                        Subject.LEASEHOLD,
                        Subject.Role.OURS,
                        Topology.STANDALONE,
                        endpoints -> new Callers(ours, endpoints)),
                new Subject(
                        peerName, Subject.Role.PEER, Topology.STANDALONE, endpoints -> new Callers(peer, endpoints)));
        List<Target> targets = List.of(Target.overBestPeer(CONTENDED, 2), Target.overBestPeer(ALONE, 2));
        return new Row(id, title, subjects, List.of(CONTENDED, ALONE), targets);
    }

    private static final class Callers implements Workload {
        private final Arena lone = new Arena();
        private final Arena shared = new Arena();
        private final Party loner;
        private final List<Party> crowd;

        Callers(Library library, Endpoints endpoints) {
            loner = library.apply(endpoints, lone);
            crowd = Stream.generate(() -> library.apply(endpoints, shared))
                    .limit(CLIENTS)
                    .toList();
        }

        @Override
        public Map<Metric, Double> run(Duration length) throws Exception {
            Duration half = length.dividedBy(2);
            return Map.of(
                    ALONE, rate(List.of(loner), 1, lone, half),
                    CONTENDED, rate(crowd, CLIENTS * CALLERS_PER_CLIENT, shared, half));
        }

        @Override
        public void close() {
            Stream.concat(Stream.of(loner), crowd.stream())
                    .parallel()
                    .forEach(party -> party.closer().run());
        }

        private static double rate(List<Party> parties, int callers, Arena arena, Duration length) throws Exception {
            Load.Outcome outcome = Load.onThreads(callers, length, caller -> {
                Party.Cycle cycle = parties.get(caller % parties.size()).cycle();
                int[] turn = {caller};
                return () -> cycle.run(turn[0]++, callers > 1);
            });
            return outcome.total() / (outcome.total() / outcome.perSecond() + arena.finish());
        }
    }
}
