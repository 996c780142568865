package dev.leasehold.internal.client;

import dev.leasehold.internal.lock.Engine;
import dev.leasehold.internal.lock.RedisStore;
import dev.leasehold.internal.lock.Store;
import dev.leasehold.internal.redis.Callback;
import dev.leasehold.internal.redis.Redis;
import java.util.Optional;

/** What a client runs on. {@link #connect} and {@link #close} are called inside the loop. */
public interface Backend {
    Store mutex();

    /** The one deployment behind the client; empty for a quorum of several. */
    Optional<Redis> redis();

    void connect(Callback<Boolean> callback);

    void close();

    static Backend of(Engine engine, Redis redis) {
        Store mutex = new RedisStore(redis, engine.offers());
        return new Backend() {
            @Override
            public Store mutex() {
                return mutex;
            }

            @Override
            public Optional<Redis> redis() {
                return Optional.of(redis);
            }

            @Override
            public void connect(Callback<Boolean> callback) {
                // Listening from the start reveals a restart at once, even to an idle client.
                engine.offers().listen(redis, 0);
                redis.connect(callback);
            }

            @Override
            public void close() {
                redis.close();
            }
        };
    }
}
