package dev.leasehold.testkit.internal;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How one server is set up: who may connect, over what, and further lines of its configuration file. */
public record ServerSpec(
        @Nullable String user,
        @Nullable String password,
        @Nullable TestCertificate tls,
        boolean sentinel,
        List<List<String>> directives) {
    /** The fixtures' own user, so that a test may restrict or change every other one. */
    public static final String ADMIN = "testkit";

    public static final String ADMIN_PASSWORD = UUID.randomUUID().toString();

    public ServerSpec with(String... directive) {
        List<List<String>> more = new ArrayList<>(directives);
        more.add(List.of(directive));
        return new ServerSpec(user, password, tls, sentinel, List.copyOf(more));
    }

    /** Adds a user with full rights and the fixtures' password. */
    public ServerSpec withInternalUser(String name) {
        return with(internalUser(name).toArray(String[]::new));
    }

    private static List<String> internalUser(String name) {
        return List.of("user", name, "on", ">" + ADMIN_PASSWORD, "~*", "&*", "+@all");
    }

    public ServerSpec asSentinel(@Nullable TestCertificate certificate) {
        return new ServerSpec(user, password, certificate, true, directives);
    }

    public TestCertificate certificate() {
        if (tls == null) {
            throw new IllegalStateException("This server has no TLS; call tls() on its builder");
        }
        return tls;
    }

    /** Returns a URI with the credentials, such as {@code rediss-cluster://app:secret@127.0.0.1:7000}. */
    public String uri(String schemeSuffix, List<Integer> ports) {
        String credentials = password == null ? "" : (user == null ? "" : encode(user)) + ":" + encode(password) + "@";
        return (tls == null ? "redis" : "rediss") + schemeSuffix + "://" + credentials
                + ports.stream().map(port -> Port.HOST + ":" + port).collect(Collectors.joining(","));
    }

    public static String encode(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
    }

    public String configFile(int port, ServerBinary binary) {
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("bind", Port.HOST));
        lines.add(List.of("port", tls == null ? String.valueOf(port) : "0"));
        lines.add(internalUser(ADMIN));
        if (tls != null) {
            lines.add(List.of("tls-port", String.valueOf(port)));
            lines.add(List.of("tls-cert-file", tls.certificate().toString()));
            lines.add(List.of("tls-ca-cert-file", tls.certificate().toString()));
            lines.add(List.of("tls-key-file", tls.key().toString()));
            lines.add(List.of("tls-auth-clients", "no"));
            lines.add(List.of("tls-replication", "yes"));
            lines.add(List.of("tls-cluster", "yes"));
        }
        if (!sentinel) {
            lines.add(List.of("save", ""));
            lines.add(List.of("masteruser", ADMIN));
            lines.add(List.of("masterauth", ADMIN_PASSWORD));
            lines.add(List.of("repl-diskless-sync-delay", "0"));
            if (binary.majorVersion() >= 7) {
                lines.add(List.of("enable-debug-command", "local"));
            }
        }
        return Stream.concat(lines.stream(), directives.stream())
                .map(ServerSpec::line)
                .collect(Collectors.joining());
    }

    private static String line(List<String> words) {
        return words.stream()
                .map(word -> word.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n"))
                .collect(Collectors.joining("\" \"", "\"", "\"\n"));
    }

    @Override
    public String toString() {
        return "ServerSpec"; // The generated form would print the passwords.
    }
}
