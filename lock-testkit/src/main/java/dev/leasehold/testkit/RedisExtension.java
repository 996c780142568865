package dev.leasehold.testkit;

import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs a {@link RedisServer} for JUnit 5 tests. In a static {@code @RegisterExtension} field, the class and its nested
 * classes share one server, and its data. In an instance field, each test gets its own.
 */
public final class RedisExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private final RedisServer.Builder builder;
    private volatile @Nullable RedisServer server;
    private @Nullable String startedFor;

    public RedisExtension() {
        this(RedisServer.builder());
    }

    public RedisExtension(RedisServer.Builder builder) {
        this.builder = builder;
    }

    /** Returns the server, from {@code @BeforeAll} (static field) or {@code @BeforeEach} (instance field) on. */
    public RedisServer server() {
        RedisServer current = server;
        if (current == null) {
            throw new IllegalStateException("The server is not running: annotate the field with @RegisterExtension,"
                    + " and use it in tests or lifecycle methods, not in field initialisers");
        }
        return current;
    }

    public String uri() {
        return server().uri();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        start(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        start(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        stop(context);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        stop(context);
    }

    private synchronized void start(ExtensionContext context) {
        if (server == null) {
            server = builder.start();
            startedFor = context.getUniqueId();
        }
    }

    private synchronized void stop(ExtensionContext context) {
        if (server != null && context.getUniqueId().equals(startedFor)) {
            server.close();
            server = null;
        }
    }
}
