package dev.leasehold.testkit;

import dev.leasehold.testkit.internal.Poll;
import dev.leasehold.testkit.internal.ServerSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import redis.clients.jedis.exceptions.JedisException;

/** What a Sentinel set and a Cluster have in common: several data nodes, of which replicas take over from primaries. */
public abstract class ServerGroup implements RedisFixture {
    final ServerSpec spec;
    final List<RedisServer> nodes = new ArrayList<>();

    ServerGroup(ServerSpec spec) {
        this.spec = spec;
    }

    /** Returns every data node, whatever its role and state. */
    public List<RedisServer> nodes() {
        return List.copyOf(nodes);
    }

    /** Returns a context that trusts every server's certificate. */
    public SSLContext sslContext() {
        return spec.certificate().context();
    }

    /** Returns the options that make another JVM trust every server's certificate. */
    public List<String> trustJvmOptions() {
        return spec.certificate().jvmOptions();
    }

    /** Waits until the servers that are neither down nor frozen agree on all roles, and replicas are in sync. */
    public abstract void awaitSettled();

    @Override
    public void close() {
        nodes.forEach(RedisServer::close);
    }

    void startOrClose(Runnable startServers) {
        try {
            startServers.run();
            awaitSettled();
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** Polls through the errors of a node that changes role: it drops its clients, and then loads data. */
    static void await(Supplier<String> what, BooleanSupplier condition) {
        Poll.until(what, () -> {
            try {
                return condition.getAsBoolean();
            } catch (JedisException e) {
                return false;
            }
        });
    }

    static List<RedisServer> responsive(List<RedisServer> servers) {
        return servers.stream().filter(RedisServer::isResponsive).toList();
    }

    static RedisServer anyResponsive(List<RedisServer> servers) {
        return responsive(servers).stream()
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("All are down or frozen: " + servers));
    }

    static List<Integer> ports(List<RedisServer> servers) {
        return servers.stream().map(RedisServer::port).toList();
    }

    static List<?> list(RedisServer server, String... command) {
        return server.command(command) instanceof List<?> reply ? reply : List.of();
    }

    static boolean replicates(RedisServer replica, int primaryPort) {
        List<?> role = list(replica, "ROLE");
        return role.get(0).equals("slave")
                && role.get(2).equals((long) primaryPort)
                && role.get(3).equals("connected");
    }

    /** After a full sync, a primary may send no writes until the replica's first acknowledgement. */
    static boolean streamsTo(RedisServer primary, int replicas) {
        List<?> role = list(primary, "ROLE");
        return role.get(0).equals("master")
                && ((List<?>) role.get(2))
                                .stream()
                                        .filter(replica ->
                                                !((List<?>) replica).get(2).equals("0"))
                                        .count()
                        >= replicas;
    }
}
