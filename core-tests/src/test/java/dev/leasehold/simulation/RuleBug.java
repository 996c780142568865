package dev.leasehold.simulation;

import static dev.leasehold.testkit.sim.SimulatedTopology.CLUSTER;
import static dev.leasehold.testkit.sim.SimulatedTopology.SENTINEL;
import static dev.leasehold.testkit.sim.SimulatedTopology.STANDALONE;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.SimulatedTopology;
import dev.leasehold.testkit.sim.internal.Harness;
import dev.leasehold.testkit.sim.internal.SimProcess;
import dev.leasehold.testkit.sim.internal.Topologies;
import dev.leasehold.testkit.sim.internal.World;
import dev.leasehold.testkit.sim.internal.WrongLua;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** One mistake for each part of the rule for restarts, failovers and eviction. */
@SuppressWarnings("ImmutableEnumChecker") // Each constant is used by one test, which keeps its edited scripts here.
enum RuleBug {
    /** The granting script takes the client's word for which server it is. */
    NO_IDENTITY_CHECK(STANDALONE, "if term() ~= passTerm then return term() .. ' ' end", "", Kind.HIDDEN_FAILOVER),
    BLANK_SERVER_OPENS(STANDALONE, "if isNew then", "if true then", Kind.RESTART_EMPTY, Kind.JOIN),
    RECORD_IS_IGNORED(
            STANDALONE,
            "if owner and millisLeft > 0 and (hasEvicted() or",
            "if false and (false or",
            Kind.EVICT_VOLATILE),
    EVICTED_LEDGER_UNNOTICED(
            STANDALONE, "return (evicted or term() == '?') and markLost()", "return false", Kind.EVICT_ANY),
    EVICTED_PERMITS_UNNOTICED(STANDALONE, "then records[1] = markLost() end", "then end", Kind.EVICT_ANY),
    FAILBACK_UNNOTICED(SENTINEL, "callsOf('slaveof') + callsOf('replicaof')", "0", Kind.FAILBACK),
    /** A fixed lease counts on all of its time, here while it is cut off with the old primary. */
    NO_BOUND_ON_LONG_LEASES(SENTINEL, "", "", Kind.SPLIT_FAILOVER),
    MOVED_SLOT_IS_TRUSTED(
            CLUSTER, "'covered', gate.covered,", "'covered', client.ranges,", Kind.RESTART_EMPTY, Kind.MOVE_SLOT),
    /** A newcomer gets full leases before any member has heard of it. */
    UNKNOWN_NEWCOMER(
            STANDALONE,
            "if gate.acknowledged >= me.joined or gate.confirmed == 0 or now > gate.copiesUntil then",
            "if true then",
            Kind.JOIN),
    NO_WAIT_FOR_SHORT_LEASES(STANDALONE, "local SHORT_LEASE = 1000", "local SHORT_LEASE = 0", Kind.JOIN),
    STALE_MEMBER_LIST(
            STANDALONE,
            "if tonumber(client.version) > gate.listVersion then",
            "if gate.listVersion == 0 then",
            Kind.JOIN),
    /** A renewal that arrives after its lease has run out takes the lock from the next holder. */
    EXPIRED_LEASE_IS_RECLAIMED(
            STANDALONE,
            "if header == term() then return false end",
            "if header == term() then return true, true end",
            Kind.DELAY_REQUESTS),
    NO_TOKEN_FLOOR(STANDALONE, "if tonumber(catchUp) > micros() then", "if false then", Kind.HIDDEN_FAILOVER);

    final SimulatedTopology topology;
    final WrongLua lua;
    private final List<Kind> needs;

    /** {@code needs} only spares the search those schedules that cannot show the bug. */
    RuleBug(SimulatedTopology topology, String right, String wrong, Kind... needs) {
        this.topology = topology;
        this.needs = List.of(needs);
        lua = new WrongLua(right.isEmpty() ? Map.of() : Map.of(right, wrong));
    }

    Workload workload() {
        return this == EVICTED_PERMITS_UNNOTICED ? Workload.PERMITS : Workload.MUTEX;
    }

    boolean mayShowIn(Schedule schedule) {
        return schedule.faults().stream().map(Fault::kind).toList().containsAll(needs);
    }

    Harness planted() {
        return new Harness(Topologies.of(topology), world -> {
            lua.plantIn(world);
            if (this == NO_BOUND_ON_LONG_LEASES) {
                world.eachClient(process -> afterEachEvent(world, process));
            }
            workload().start(topology, world);
        });
    }

    private static void afterEachEvent(World world, SimProcess process) {
        Object engine = process.locks().engine();
        world.invariant("the bug is planted", () -> {
            try {
                for (Object grant : (Collection<?>) field(engine, "grants").get(engine)) {
                    long endsAt = field(grant, "endsAt").getLong(grant);
                    if (endsAt != Long.MAX_VALUE) {
                        field(grant, "validUntil").setLong(grant, endsAt);
                    }
                }
                return true;
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("The bug no longer fits the code", e);
            }
        });
    }

    private static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
