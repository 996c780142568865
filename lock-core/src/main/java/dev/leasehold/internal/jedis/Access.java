package dev.leasehold.internal.jedis;

import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** How to connect to a server. {@code tls} is null for a plain connection. */
public record Access(
        @Nullable String username,
        @Nullable String password,
        int database,
        @Nullable SSLContext tls,
        Duration timeout) {

    int timeoutMillis() {
        return (int) Math.min(timeout.toMillis(), Integer.MAX_VALUE);
    }

    @Override
    public String toString() {
        return "Access[database=" + database + ", tls=" + (tls != null) + "]";
    }
}
