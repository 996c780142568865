package dev.leasehold.bench.primitives;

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
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Each primitive beside its counterpart. A run is half one caller alone, and half 4 clients x 8 callers on one name. */
public final class PrimitiveRows {
    static final Duration MINIMUM_HOLD = Duration.ofMinutes(5);
    static final Duration FLUSH_INTERVAL = Duration.ofMillis(100);
    static final Duration FIXED_LEASE = Duration.ofSeconds(5);
    static final int BATCH_SIZE = 500;
    static final int CALLERS_PER_CLIENT = 8;

    private static final int CLIENTS = 4;
    private static final Metric CONTENDED = Metric.higher("contended, ops/s");
    private static final Metric ALONE = Metric.higher("uncontended, ops/s");

    private static final Primitive MULTI_LOCK =
            new Primitive("multi-lock", "multi-lock on 3 names", OurParties::multiLock, PeerParties::multiLock);
    private static final Primitive LEADER =
            new Primitive("leader", "join an election, be elected, leave", OurParties::leader, PeerParties::leader);
    private static final Primitive DELAY_QUEUE = new Primitive(
            "delay-queue", "schedule a due task, until it is handled", OurParties::delayQueue, PeerParties::delayQueue);
    private static final Primitive WRITE_BEHIND = new Primitive(
            "write-behind", "write new keys, until all are flushed", OurParties::writeBehind, PeerParties::writeBehind);
    private static final List<Primitive> ALL = List.of(
            new Primitive(
                    "read-write", "read-write lock, one write in ten", OurParties::readWrite, PeerParties::readWrite),
            new Primitive("semaphore", "semaphore of 4 leased permits", OurParties::semaphore, PeerParties::semaphore),
            new Primitive(
                    "downgrade",
                    "write, downgrade to a read lock, release",
                    OurParties::downgrade,
                    PeerParties::downgrade),
            new Primitive(
                    "extend",
                    "take a fixed lease, extend it, release",
                    OurParties::extend,
                    "shedlock",
                    PeerParties::extend,
                    2,
                    2),
            MULTI_LOCK,
            LEADER,
            new Primitive(
                    "run-once",
                    "run a job with a 5-minute hold, or skip it",
                    OurParties::runOnce,
                    "shedlock",
                    PeerParties::runOnce,
                    1.5,
                    2),
            DELAY_QUEUE,
            new Primitive(
                    "task-by-id",
                    "schedule a task by its own id, and cancel it",
                    OurParties::taskById,
                    PeerParties::taskById),
            WRITE_BEHIND);

    private PrimitiveRows() {}

    interface Library extends BiFunction<Endpoints, Arena, Party> {}

    /** The goals are factors over the peer's rate. */
    record Primitive(
            String id,
            String title,
            Library ours,
            String peerName,
            Library peer,
            double loneGoal,
            double contendedGoal) {
        Primitive(String id, String title, Library ours, Library redisson) {
            this(id, title, ours, "redisson", redisson, 2, 2);
        }

        Row row(Topology topology, String idPrefix, String titlePrefix) {
            List<Subject> subjects = List.of(
                    new Subject(Subject.LEASEHOLD, Role.OURS, topology, endpoints -> new Callers(ours, endpoints)),
                    new Subject(peerName, Role.PEER, topology, endpoints -> new Callers(peer, endpoints)));
            List<Target> targets =
                    List.of(Target.overBestPeer(CONTENDED, contendedGoal), Target.overBestPeer(ALONE, loneGoal));
            return new Row(idPrefix + id, titlePrefix + title, subjects, List.of(CONTENDED, ALONE), targets);
        }
    }

    public static List<Row> standalone() {
        return ALL.stream().map(each -> each.row(Topology.STANDALONE, "", "")).toList();
    }

    /** Every primitive on a Cluster, with a replica those that wait for one, and over a quorum those that run there and have a peer that does. */
    public static List<Row> breadth() {
        return Stream.of(
                        ALL.stream().map(each -> each.row(Topology.CLUSTER, "breadth-cluster-", "3 primaries, ")),
                        Stream.of(DELAY_QUEUE, WRITE_BEHIND)
                                .map(each -> each.row(Topology.REPLICATED, "breadth-replica-", "a replica, ")),
                        Stream.of(MULTI_LOCK, LEADER)
                                .map(each -> each.row(Topology.QUORUM, "breadth-quorum-", "quorum of 5, ")))
                .flatMap(rows -> rows)
                .toList();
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
