package dev.leasehold;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.client.Clients;
import dev.leasehold.internal.client.DefaultLockClient;
import dev.leasehold.internal.jedis.Access;
import dev.leasehold.internal.jedis.Credentials;
import dev.leasehold.internal.jedis.Deployment;
import dev.leasehold.internal.jedis.JedisLink;
import dev.leasehold.internal.jedis.ServiceProbe;
import dev.leasehold.internal.jedis.ServiceProbe.Assumption;
import dev.leasehold.internal.jedis.ServiceProbe.Service;
import dev.leasehold.internal.runtime.SystemEnvironment;
import dev.leasehold.internal.topology.Topology;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.spi.support.Limits;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.RedisCredentials;

/**
 * Builds a client for one Redis deployment: a single server, a Sentinel set or a Cluster. Of {@link #uri}, {@link
 * #sentinel} and {@link #cluster}, the last call counts.
 */
public final class LockClientBuilder extends ClientBuilder<LockClientBuilder> {
    private static final String LAZY_ADVICE = "it was down when this client started with connectLazily. Start the"
            + " client again, and to rule this out, use redis-cluster:// for a Cluster or ?sharded=true for one address";

    private @Nullable Deployment deployment;
    private @Nullable Supplier<Credentials> sentinelCredentials;
    private int replicaAcks;

    LockClientBuilder() {}

    /**
     * Sets the deployment, in one of these forms. A scheme that starts with {@code rediss} turns TLS on.
     *
     * <pre>{@code
     * redis://[[user]:password@]host[:port][/database]
     * redis-sentinel://[[user]:password@]host:port,host:port/masterName[/database][?sentinelUsername=u&sentinelPassword=p]
     * redis-cluster://[[user]:password@]host:port,host:port
     * host:port,password=p,ssl=True
     * }</pre>
     *
     * <p>The first form also does for a Cluster or a hosted service with one address: the client finds out which it is.
     * Options after a "?" that were meant for another client are honoured, passed over or refused, as the manual lists.
     */
    public LockClientBuilder uri(String uri) {
        deployment = Deployment.parse(uri);
        return this;
    }

    /** Uses the primary that sentinels know by this name. Each address is a sentinel's {@code host[:port]}. */
    public LockClientBuilder sentinel(String masterName, List<String> addresses) {
        deployment = Deployment.sentinel(masterName, addresses);
        return this;
    }

    /**
     * Sets the log-in for the sentinels, in place of the URI's. They never get the data nodes' credentials.
     *
     * @param username null for the default user
     */
    public LockClientBuilder sentinelCredentials(@Nullable String username, String password) {
        Limits.present("password", password);
        sentinelCredentials = () -> new Credentials(username == null || username.isEmpty() ? null : username, password);
        return this;
    }

    /** As {@link #credentialsProvider}, for the sentinels. Of this and {@link #sentinelCredentials}, the last counts. */
    public LockClientBuilder sentinelCredentialsProvider(Supplier<? extends RedisCredentials> provider) {
        Limits.present("provider", provider);
        sentinelCredentials = () -> provided(provider);
        return this;
    }

    /** Uses a Cluster. Each address is the {@code host[:port]} of one of its nodes; the others are found. */
    public LockClientBuilder cluster(List<String> addresses) {
        deployment = Deployment.cluster(addresses);
        return this;
    }

    /**
     * Counts a grant or renewal only once this many replicas have it, so that it outlives a failover to one of them.
     * With fewer replicas in reach, nothing is granted, leases run out, and changes to a queue, a cache or a Redis fence
     * throw. The default is 0.
     */
    public LockClientBuilder replicaAcks(int replicas) {
        if (replicas < 0) {
            throw new IllegalArgumentException("replicaAcks must not be negative, but is " + replicas);
        }
        replicaAcks = replicas;
        return this;
    }

    @Override
    public LockClient build() {
        Deployment target = deployment;
        if (target == null) {
            throw new IllegalStateException("No server is set: call uri(\"redis://host:6379\") before build()");
        }
        Settings settings = settings(List.of(target.logIn()));
        Access access = access(target.logIn(), target.addresses());
        if (target.kind() == Deployment.Kind.SENTINEL) {
            Credentials theirs = sentinelCredentials != null
                    ? sentinelCredentials.get()
                    : new Credentials(target.sentinelUsername(), target.sentinelPassword());
            SystemEnvironment environment = new SystemEnvironment();
            Topology.Links links = links(target, access.forSentinels(theirs), access, environment);
            return Clients.sentinel(environment, settings, links, replicaAcks, target.masterName())
                    .start();
        }
        if (target.addresses().size() > 1) {
            return start(Service.CLUSTER, target, settings, access);
        }
        Service named = namedService(target);
        ServiceProbe probe = new ServiceProbe(settings, named);
        Address address = target.addresses().get(0);
        if (!settings.connectsLazily()) {
            return start(probe.await(address, access), target, settings, access);
        }
        // The names of keys depend on the kind of service, and are needed before a server that is down comes up.
        return probe.tryOnce(address, access)
                .map(found -> start(found, target, settings, access))
                .orElseGet(() -> start(
                        named,
                        target,
                        settings,
                        named == Service.CLUSTER
                                ? access
                                : access.assuming(new Assumption(probe, named, LAZY_ADVICE))));
    }

    private static Service namedService(Deployment target) {
        if (target.kind() == Deployment.Kind.CLUSTER) {
            return Service.CLUSTER;
        }
        return target.logIn().options().isSharded() ? Service.SHARDED : Service.SERVER;
    }

    private LockClient start(Service service, Deployment target, Settings settings, Access access) {
        SystemEnvironment environment = new SystemEnvironment();
        if (service == Service.CLUSTER) {
            return Clients.cluster(environment, settings, links(target, access, access, environment), replicaAcks)
                    .start();
        }
        JedisLink link = new JedisLink(target.addresses().get(0), access, environment);
        DefaultLockClient client = service == Service.SHARDED
                ? Clients.sharded(environment, settings, link, replicaAcks)
                : Clients.standalone(environment, settings, link, true, replicaAcks);
        return client.start();
    }

    private static Topology.Links links(
            Deployment target, Access witnesses, Access primaries, SystemEnvironment environment) {
        return new Topology.Links(
                target.addresses(),
                address -> new JedisLink(address, witnesses, environment),
                address -> new JedisLink(address, primaries, environment),
                true);
    }
}
