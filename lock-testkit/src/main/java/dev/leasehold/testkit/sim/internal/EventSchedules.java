package dev.leasehold.testkit.sim.internal;

import dev.leasehold.testkit.sim.Fault;
import dev.leasehold.testkit.sim.Fault.Kind;
import dev.leasehold.testkit.sim.Schedule;
import dev.leasehold.testkit.sim.SimulatedTopology;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Short schedules, each centred on one or two events of a server: a restart, a failover, eviction or a slot's move. */
public final class EventSchedules {
    private static final List<Kind> OUTAGES = List.of(
            Kind.RESTART,
            Kind.RESTART_EMPTY,
            Kind.RESTART_STALE,
            Kind.FAILOVER,
            Kind.HIDDEN_FAILOVER,
            Kind.HIDDEN_RESTART);
    private static final List<Kind> OTHER_EVENTS = List.of(
            Kind.RESTART_EMPTY, Kind.FAILOVER, Kind.SPLIT_FAILOVER, Kind.EVICT_VOLATILE, Kind.EVICT_ANY, Kind.FULL);
    private static final List<Kind> COMINGS_AND_GOINGS =
            List.of(Kind.JOIN, Kind.JOIN, Kind.CLOSE, Kind.CRASH, Kind.PAUSE, Kind.PARTITION, Kind.PARTITION);
    private static final List<Kind> DISTURBANCES = List.of(
            Kind.PAUSE_IN_FLIGHT,
            Kind.LOSE_REQUESTS,
            Kind.LOSE_REPLIES,
            Kind.LOSE_NOTIFICATIONS,
            Kind.DELAY_REQUESTS,
            Kind.DELAY_REPLIES,
            Kind.DELAY_NOTIFICATIONS,
            Kind.REPEAT,
            Kind.DISCONNECT);
    private static final List<Integer> LEASE_MILLIS = List.of(1000, 2000, 3000, 3000, 3000, 3000, 4000, 6000);

    private final SplittableRandom random;
    private final List<Fault> faults = new ArrayList<>();
    private final int clients;

    private EventSchedules(long seed) {
        random = new SplittableRandom(seed).split();
        clients = oneOf(List.of(2, 2, 3, 3, 3, 4));
        for (int client = 0; client < clients; client++) {
            faults.add(new Fault(Kind.CLIENT_CLOCK_RATE, 0, client, 0, rate()));
        }
        faults.add(new Fault(Kind.SERVER_CLOCK_RATE, 0, 0, Fault.ALL, rate()));
    }

    /** Around the events, clients join, close, pause, crash and are cut off. All is within the guarantees. */
    public static Schedule hostile(SimulatedTopology topology, long seed) {
        return new EventSchedules(seed).addHostile(topology, seed);
    }

    /** One or two outages of one server that end well within a lease, while every client is alive and connected. */
    public static Schedule briefOutages(long seed) {
        return new EventSchedules(seed).addBriefOutages(seed);
    }

    private Schedule addHostile(SimulatedTopology topology, long seed) {
        int lease = oneOf(LEASE_MILLIS);
        List<Integer> moments = new ArrayList<>();
        int at = random.nextInt(200, 1800);
        int plot = random.nextInt(10);
        boolean newcomer = plot < 3;
        int events = oneOf(List.of(1, 1, 1, 1, 2, 2, 2, 3));
        for (int i = 0; i < events; i++) {
            boolean moves = topology == SimulatedTopology.CLUSTER && random.nextInt(i == 0 ? 8 : 2) == 0;
            boolean outage = (newcomer && i == 0) || random.nextBoolean();
            Kind kind = moves ? Kind.MOVE_SLOT : oneOf(outage ? OUTAGES : OTHER_EVENTS);
            int millis = 1 + random.nextInt(newcomer || random.nextBoolean() ? 200 : 1500);
            if (topology == SimulatedTopology.SENTINEL && kind == Kind.FAILOVER && random.nextInt(3) == 0) {
                kind = Kind.FAILBACK;
                millis += random.nextInt(2 * lease);
            }
            boolean anyServer = topology == SimulatedTopology.REDLOCK || random.nextInt(5) == 0;
            faults.add(new Fault(kind, at, random.nextInt(clients), anyServer ? random.nextInt(3) : 0, millis));
            moments.add(at);
            moments.add(at + millis);
            at += millis + random.nextInt(oneOf(List.of(100, 1200, 1200, lease + 200)));
        }
        if (plot == 5) {
            // Eviction can take what the server knows of its clients, again and again, while one joins.
            faults.add(new Fault(Kind.EVICT_ANY, moments.get(0), 0, 0, 1 + random.nextInt(2000)));
            faults.add(new Fault(Kind.JOIN, moments.get(0) + random.nextInt(500), clients - 1, 0, 0));
        }
        if (newcomer) {
            addNewcomer(moments.get(0), moments.get(1), lease);
        } else if (plot < 6) {
            silence(random.nextInt(clients), moments.get(random.nextInt(2)), lease);
        } else if (plot == 6) {
            // Renewals arrive after their leases have gone to someone else.
            int millis = lease + random.nextInt(1500);
            faults.add(new Fault(Kind.DELAY_REQUESTS, moments.get(0), random.nextInt(clients), Fault.ALL, millis));
        }
        for (int left = random.nextInt(plot < 7 ? 2 : 5); left > 0; left--) {
            Kind kind = oneOf(random.nextInt(3) > 0 ? COMINGS_AND_GOINGS : DISTURBANCES);
            int reach = oneOf(List.of(20, 300, 1200));
            int time = Math.max(1, oneOf(moments) + random.nextInt(-reach, reach));
            int millis = kind.lasts() ? 1 + random.nextInt(oneOf(List.of(300, 1500, lease, lease * 3 / 2))) : 0;
            int server = random.nextInt(3) > 0 ? Fault.ALL : random.nextInt(5);
            faults.add(new Fault(kind, time, random.nextInt(clients), server, millis));
        }
        return new Schedule(seed, clients, Duration.ofMillis(lease), faults);
    }

    /** The last client joins just before an event, while others may not hear of it, and is gone just after. */
    private void addNewcomer(int begins, int ends, int lease) {
        int joins = Math.max(1, begins - random.nextInt(oneOf(List.of(400, 1200))));
        faults.add(new Fault(Kind.JOIN, joins, clients - 1, 0, 0));
        for (int client = 0; client < clients - 1; client++) {
            if (random.nextInt(3) > 0) {
                Kind kind = oneOf(List.of(Kind.PAUSE, Kind.PAUSE, Kind.DISCONNECT, Kind.LOSE_NOTIFICATIONS));
                int from = Math.max(1, joins - random.nextInt(200));
                faults.add(new Fault(kind, from, client, Fault.ALL, ends - from + random.nextInt(100)));
            }
        }
        silence(clients - 1, begins + random.nextInt(ends - begins), lease);
    }

    /** Its leases stay valid for a time, but it cannot reclaim them. */
    private void silence(int client, int at, int lease) {
        Kind kind = oneOf(List.of(Kind.PARTITION, Kind.PAUSE, Kind.DISCONNECT));
        faults.add(new Fault(kind, at, client, Fault.ALL, random.nextInt(lease / 2, lease + 1)));
    }

    private Schedule addBriefOutages(long seed) {
        int at = random.nextInt(2500, 6000);
        for (int left = random.nextInt(3) == 0 ? 2 : 1; left > 0; left--) {
            int millis = 1 + random.nextInt(random.nextBoolean() ? 200 : 1200);
            faults.add(new Fault(oneOf(OUTAGES), at, 0, 0, millis));
            at += millis + 100 + random.nextInt(1000);
        }
        return new Schedule(seed, clients, Duration.ofSeconds(10), faults);
    }

    /** At the very bound, where an error in the allowance shows. */
    private int rate() {
        return random.nextBoolean() ? Fault.MAX_SAFE_PPM : -Fault.MAX_SAFE_PPM;
    }

    private <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
