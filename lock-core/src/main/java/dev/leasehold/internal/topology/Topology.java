package dev.leasehold.internal.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.internal.transport.Node;
import dev.leasehold.internal.transport.PendingRequest;
import dev.leasehold.internal.transport.Redirect;
import dev.leasehold.internal.transport.ReplyRouter;
import dev.leasehold.internal.transport.Shard;
import dev.leasehold.internal.transport.Transport;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Subscriber;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A deployment whose primaries can be replaced: a Cluster, or a Sentinel set, which is a Cluster of one shard with the
 * sentinels for {@link Witnesses}.
 *
 * <p>Two rules keep a holder that is cut off with an old primary from overlapping with the new primary's holders. A
 * lease counts from no later than the last time that a majority of the witnesses named its primary. And no client
 * checks in with a new primary, which starts the time for which that is closed, until a majority has named that one.
 * The two majorities share a witness, which named the old primary first, so the lease ends before the new one opens.
 *
 * <p>Requests set the pace of the questions, which run beside them. A busy client's replies never wait for an answer.
 */
public final class Topology implements Transport {
    private static final Logger LOG = LoggerFactory.getLogger(Topology.class);

    private static final long LONGEST_SLACK_NANOS = MILLISECONDS.toNanos(1000);

    private final Loop loop;
    private final Settings settings;
    private final Links links;
    private final int replicaAcks;
    private final boolean clustered;
    private final Keys keys;
    private final long defaultLeaseMillis;
    private final Witnesses witnesses;
    private final Channels channels;
    private final Map<Address, Primary> primaries = new LinkedHashMap<>();
    private final @Nullable Primary[] owners = new Primary[Keys.SLOTS];
    private Consumer<List<Shard>> shardListener = shards -> {};
    private boolean closed;

    /**
     * How to reach the servers. Each call makes a link of its own.
     *
     * @param seeds the witnesses that the user listed
     * @param callersMayDrive see {@link Node}
     */
    public record Links(
            List<Address> seeds,
            Function<Address, Link> toWitness,
            Function<Address, Link> toPrimary,
            boolean callersMayDrive) {}

    public static Topology sentinel(Loop loop, Settings settings, Links links, int replicaAcks, String masterName) {
        return new Topology(loop, settings, links, replicaAcks, new SentinelQuery(masterName));
    }

    public static Topology cluster(Loop loop, Settings settings, Links links, int replicaAcks) {
        return new Topology(loop, settings, links, replicaAcks, new ClusterQuery());
    }

    private Topology(Loop loop, Settings settings, Links links, int replicaAcks, PrimaryQuery query) {
        this.loop = loop;
        this.settings = settings;
        this.links = links;
        this.replicaAcks = replicaAcks;
        clustered = query instanceof ClusterQuery;
        keys = new Keys(settings.keyPrefix(), clustered);
        defaultLeaseMillis = settings.leaseTime().toMillis();
        long patience = settings.commandTimeout().toNanos() / 2;
        witnesses = new Witnesses(loop, query, links, patience, this::adopt);
        channels = new Channels(loop, this::nodeOf, clustered);
    }

    /** How old the witnesses' word may be for a reply to count, and so how much shorter that can make a lease. */
    public static long slackNanos(long leaseMillis) {
        return Math.min(MILLISECONDS.toNanos(leaseMillis) / 10, LONGEST_SLACK_NANOS);
    }

    @Override
    public Keys keys() {
        return keys;
    }

    @Override
    public void connect(Callback<Boolean> callback) {
        witnesses.await(() -> !primaries.isEmpty(), callback);
    }

    @Override
    public void watchShards(Consumer<List<Shard>> listener) {
        shardListener = listener;
    }

    @Override
    public void send(PendingRequest request) {
        long leaseMillis = request.leaseMillis() > 0 ? request.leaseMillis() : defaultLeaseMillis;
        witnesses.askUnlessAskedWithin(slackNanos(leaseMillis) / 3 * 2);
        if (request.needsConfirmation()) {
            witnesses.askUnlessAskedWithin(PrimaryConfirmation.ASK_EVERY_NANOS);
        }
        Node node = nodeOf(request.slot());
        if (node != null) {
            node.send(request);
        } else {
            sendOnce(() -> nodeOf(request.slot()) != null, request);
        }
    }

    @Override
    public void subscribe(int slot, byte[] channel, Subscriber subscriber) {
        if (!closed) {
            channels.subscribe(slot, channel, subscriber);
        }
    }

    @Override
    public void unsubscribe(byte[] channel) {
        channels.unsubscribe(channel);
    }

    @Override
    public void close() {
        closed = true;
        channels.close();
        witnesses.close();
        primaries.values().forEach(primary -> primary.node.close());
    }

    private @Nullable Node nodeOf(int slot) {
        Primary owner = owners[slot];
        return owner == null || owner.retired ? null : owner.node;
    }

    private void sendOnce(BooleanSupplier condition, PendingRequest request) {
        witnesses.await(condition, Callback.of(met -> send(request), request::fail));
    }

    private void adopt(Layout layout) {
        List<Primary> former = primaries.values().stream()
                .filter(primary -> !layout.primaries().contains(primary.address))
                .toList();
        former.forEach(primary -> primary.retired = true);
        primaries.values().removeAll(former);
        for (Layout.Range range : layout.ranges()) {
            Primary before = owners[range.first()];
            Primary owner = primaryAt(range.primary());
            if (before != null && before.retired) {
                owner.node.assumeScriptsOf(before.node);
            }
            Arrays.fill(owners, range.first(), range.last() + 1, owner);
        }
        for (Primary primary : former) {
            loop.log(() -> LOG.info("Redis at {} is no longer a primary", primary.address));
            primary.node.close();
            settings.emit(loop, listener -> listener.nodeRetired(primary.address.toString()));
        }
        channels.followSlots();
        reportShards();
    }

    private void reportShards() {
        Map<Primary, BitSet> slots = new LinkedHashMap<>();
        for (int first = 0, end = 1; first < owners.length; first = end++) {
            Primary owner = owners[first];
            while (end < owners.length && owners[end] == owner) {
                end++;
            }
            if (owner != null && !owner.retired) {
                slots.computeIfAbsent(owner, same -> new BitSet()).set(first, end);
            }
        }
        shardListener.accept(slots.entrySet().stream()
                .map(owned -> new Shard(owned.getKey().address.toString(), owned.getValue()))
                .toList());
    }

    private Primary primaryAt(Address address) {
        return primaries.computeIfAbsent(address, Primary::new);
    }

    /** One server for as long as it is a primary, and the judge of its replies. */
    private final class Primary implements ReplyRouter {
        final Address address;

        final Node node;
        final PrimaryConfirmation confirmation;
        boolean retired;

        Primary(Address address) {
            this.address = address;

            Link link = links.toPrimary().apply(address);
            node = new Node(loop, link, settings, links.callersMayDrive(), replicaAcks, this);
            confirmation = new PrimaryConfirmation(loop, witnesses, address, () -> retired, Topology.this::send);
        }

        @Override
        public void onReply(PendingRequest request, Reply reply) {
            if (request.needsConfirmation()) {
                confirmation.judge(request, reply);
                return;
            }
            onReply(request, reply, loop.now() - slackNanos(request.leaseMillis()));
        }

        private void onReply(PendingRequest request, Reply reply, long oldestUseful) {
            long confirmedAt = witnesses.confirmedAt(address);
            if (request.leaseMillis() == 0 && !retired) {
                request.answer(reply);
            } else if (retired) {
                send(request.markRepeated());
            } else if (confirmedAt >= oldestUseful) {
                request.answer(new Reply(reply.value(), Math.min(reply.asOf(), confirmedAt), reply.repeated()));
            } else {
                witnesses.await(
                        () -> retired || witnesses.confirmedAt(address) >= oldestUseful,
                        Callback.of(
                                settled -> onReply(request, reply, oldestUseful),
                                failure -> request.markRepeated().fail(failure)));
            }
        }

        @Override
        public void onFailure(PendingRequest request, Failure failure) {
            if (retired && !closed && failure.kind() != Failure.Kind.UNKNOWN) {
                send(request);
                return;
            }
            if (failure.kind() != Failure.Kind.REFUSED) {
                onTrouble();
            }
            request.fail(failure);
        }

        @Override
        public void onRedirect(PendingRequest request, Redirect redirect) {
            Address target = new Address(redirect.host().isEmpty() ? address.host() : redirect.host(), redirect.port());
            int slot = request.slot();
            onTrouble();
            if (retired || closed) {
                send(request);
            } else if (redirect.once()) {
                primaryAt(target).node.send(request);
            } else if (witnesses.layout().primaries().contains(target)) {
                if (owners[slot] != primaryAt(target)) {
                    owners[slot] = primaryAt(target);
                    reportShards();
                }
                send(request);
            } else {
                sendOnce(() -> owners[slot] != this, request);
            }
        }

        @Override
        public void onTrouble() {
            if (!retired) {
                witnesses.onTrouble();
            }
        }
    }
}
