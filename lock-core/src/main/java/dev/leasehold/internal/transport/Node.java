package dev.leasehold.internal.transport;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Request.Traffic;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.Subscriber;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** One Redis server: a {@link Lane} for each class of traffic, its {@link Health}, and its subscriptions. */
public final class Node implements Transport {
    private final Loop loop;
    private final Link link;
    private final Keys keys;
    private final ReplyRouter router;
    private final Health health;
    private final Map<Traffic, Lane> connections = new EnumMap<>(Traffic.class);
    private final Set<Script> loadedScripts = new HashSet<>();
    private final Set<ByteBuffer> channels = new HashSet<>();
    private final Queue<Runnable> subscriptionChanges = new ConcurrentLinkedQueue<>();
    private Consumer<List<Shard>> shardListener = shards -> {};
    private boolean closed;

    /** {@code callersMayDrive} is false where a caller must not be stuck on this server, as in a quorum. */
    public Node(Loop loop, Link link, Settings settings, boolean callersMayDrive) {
        this(loop, link, settings, callersMayDrive, 0);
    }

    /** A server on its own, whose grants and renewals count once {@code replicaAcks} replicas have them. */
    public Node(Loop loop, Link link, Settings settings, boolean callersMayDrive, int replicaAcks) {
        this(loop, link, settings, callersMayDrive, replicaAcks, ReplyRouter.NONE);
    }

    /** One primary among others, or after others. */
    public Node(Loop loop, Link link, Settings settings, boolean callersMayDrive, int replicaAcks, ReplyRouter router) {

        this.loop = loop;
        this.link = link;
        this.router = router;
        keys = new Keys(settings.keyPrefix(), false);
        health = new Health(
                loop, settings, link.address(), () -> lane(Traffic.LOCKS).probe());
        Duration timeout = settings.commandTimeout();
        Server server = new Server(loop, link, router, health, loadedScripts, timeout.toNanos(), callersMayDrive);
        for (Traffic traffic : Traffic.values()) {
            connections.put(traffic, new Lane(server, traffic, new ReplicaAcks(traffic, replicaAcks, timeout)));
        }
    }

    /** All clients come to a new primary at once, and only the first has to send it the scripts in full. */
    public void assumeScriptsOf(Node predecessor) {
        loadedScripts.addAll(predecessor.loadedScripts);
    }

    @Override
    public Keys keys() {
        return keys;
    }

    @Override
    public void connect(Callback<Boolean> callback) {
        BitSet all = new BitSet();
        all.set(0, Keys.SLOTS);
        shardListener.accept(List.of(new Shard(link.address(), all)));
        loop.next(() -> callback.onAnswer(true));
    }

    @Override
    public void watchShards(Consumer<List<Shard>> listener) {
        shardListener = listener;
    }

    @Override
    public void send(PendingRequest request) {
        Failure rejection = closed ? closedFailure() : health.rejection();
        if (rejection != null) {
            loop.next(() -> router.onFailure(request, rejection));
            return;
        }
        lane(request.isChange() ? trafficOfChange(request) : request.traffic).send(request);
    }

    private Traffic trafficOfChange(PendingRequest request) {
        ReplicaAcks acks = lane(Traffic.REPLICATED).acks;
        if (acks.isRequired()) {
            return Traffic.REPLICATED;
        }
        return request.traffic == Traffic.REPLICATED && acks.isDenied() ? Traffic.DATA : request.traffic;
    }

    @Override
    public void subscribe(int slot, byte[] channel, Subscriber subscriber) {
        if (closed || !channels.add(ByteBuffer.wrap(channel))) {
            return;
        }
        changeSubscriptions(() -> link.subscribe(channel, new Listener(subscriber)));
    }

    @Override
    public void unsubscribe(byte[] channel) {
        if (channels.remove(ByteBuffer.wrap(channel))) {
            changeSubscriptions(() -> link.unsubscribe(channel));
        }
    }

    /** Steps end on different threads, and an unsubscription must not overtake the subscription that follows it. */
    private void changeSubscriptions(Runnable change) {
        subscriptionChanges.add(change);
        loop.after(() -> {
            synchronized (subscriptionChanges) {
                // A change that throws stays at the head, for the loop's next try.
                subscriptionChanges.element().run();
                subscriptionChanges.remove();
            }
        });
    }

    @Override
    public void close() {
        closed = true;
        health.close();
        connections.values().forEach(lane -> lane.failQueued(closedFailure()));
        loop.after(link::close);
    }

    private Lane lane(Traffic traffic) {
        return Objects.requireNonNull(connections.get(traffic));
    }

    private Failure closedFailure() {
        return new Failure(Failure.Kind.SUSPENDED, "the connection to " + link.address() + " is closed", null);
    }

    /** Brings a channel's events into the loop. */
    private final class Listener implements Subscriber {
        private final Subscriber subscriber;

        Listener(Subscriber subscriber) {
            this.subscriber = subscriber;
        }

        @Override
        public void onMessage(byte[] message) {
            loop.run(() -> subscriber.onMessage(message));
        }

        @Override
        public void onListening() {
            loop.run(subscriber::onListening);
        }

        @Override
        public void onDisconnected() {
            loop.run(() -> {
                router.onTrouble();
                subscriber.onDisconnected();
            });
        }
    }
}
