package dev.leasehold.testkit;

import dev.leasehold.testkit.internal.Port;
import dev.leasehold.testkit.internal.ServerSpec;
import dev.leasehold.testkit.internal.TestCertificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a single server, a Sentinel set and a Cluster share. They apply to every data node.
 *
 * @param <B> the concrete builder
 */
public abstract class FixtureBuilder<B extends FixtureBuilder<B>> {
    private final List<List<String>> directives = new ArrayList<>();
    private @Nullable String user;
    private @Nullable String userPassword;
    private @Nullable String defaultPassword;
    private List<String> tlsHosts = List.of();

    FixtureBuilder() {}

    abstract B self();

    /** Requires this password of the default user. */
    public B password(String password) {
        defaultPassword = Objects.requireNonNull(password, "password");
        return config("requirepass", password);
    }

    /**
     * Adds an ACL user, whom the URI then names, and turns the default user off unless it has a password.
     *
     * @param rules such as {@code "~lock:* +@all -info"}; with none, the user may do everything
     */
    public B user(String name, String password, String... rules) {
        user = Objects.requireNonNull(name, "name");
        userPassword = Objects.requireNonNull(password, "password");
        // Redis 6.2 gives a new user every channel, and later servers give none.
        String granted = "resetchannels " + (rules.length == 0 ? "~* &* +@all" : String.join(" ", rules));
        directives.add(Stream.concat(
                        Stream.of("user", name, "on", ">" + password),
                        Stream.of(granted.strip().split("\\s+")))
                .toList());
        return self();
    }

    /** Accepts only TLS, with a generated certificate for these hosts, or for 127.0.0.1 and localhost. */
    public B tls(String... hosts) {
        tlsHosts = hosts.length == 0 ? List.of(Port.HOST, "localhost") : List.of(hosts);
        return self();
    }

    /** Writes every change to disk before replying, so that data survives a kill and a restart. */
    public B persistent() {
        config("appendonly", "yes");
        return config("appendfsync", "always");
    }

    /** Adds a line to the configuration file, such as {@code config("maxmemory", "2mb")}. */
    public B config(String name, String... values) {
        directives.add(Stream.concat(Stream.of(name.replaceFirst("^--", "")), Stream.of(values))
                .toList());
        return self();
    }

    static int checkReplicas(int count) {
        if (count < 0) {
            throw new IllegalArgumentException("The number of replicas cannot be negative: " + count);
        }
        return count;
    }

    ServerSpec spec() {
        ServerSpec spec = new ServerSpec(
                user,
                user == null ? defaultPassword : userPassword,
                tlsHosts.isEmpty() ? null : TestCertificate.forHosts(tlsHosts),
                false,
                List.copyOf(directives));
        boolean defaultUserUnused = user != null && !user.equals("default") && defaultPassword == null;
        return defaultUserUnused ? spec.with("user", "default", "off") : spec;
    }
}
