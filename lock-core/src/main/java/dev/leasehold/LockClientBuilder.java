package dev.leasehold;

import dev.leasehold.internal.Settings;
import dev.leasehold.internal.client.Backend;
import dev.leasehold.internal.client.DefaultLockClient;
import dev.leasehold.internal.jedis.JedisLink;
import dev.leasehold.internal.jedis.RedisUri;
import dev.leasehold.internal.lock.Engine;
import dev.leasehold.internal.redis.Node;
import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.runtime.SystemEnvironment;
import org.jspecify.annotations.Nullable;

/** Builds a client for one Redis deployment. */
public final class LockClientBuilder extends ClientBuilder<LockClientBuilder> {
    private @Nullable RedisUri uri;

    LockClientBuilder() {}

    /** Sets the server, as {@code redis://[[user]:password@]host[:port][/database]}, or {@code rediss://} for TLS. */
    public LockClientBuilder uri(String uri) {
        this.uri = RedisUri.parse(uri);
        return this;
    }

    @Override
    public LockClient build() {
        if (uri == null) {
            throw new IllegalStateException("No server is set: call uri(\"redis://host:6379\") before build()");
        }
        Settings settings = settings();
        Loop loop = new Loop(new SystemEnvironment());
        Engine engine = new Engine(loop, settings, true);
        Node node = new Node(loop, new JedisLink(uri.address(), access(uri)), settings, true);
        return new DefaultLockClient(engine, Backend.of(engine, node)).start();
    }
}
