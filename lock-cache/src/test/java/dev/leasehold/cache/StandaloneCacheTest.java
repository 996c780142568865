package dev.leasehold.cache;

import dev.leasehold.testkit.RedisExtension;
import org.junit.jupiter.api.extension.RegisterExtension;

class StandaloneCacheTest extends CacheCases {
    @RegisterExtension
    static final RedisExtension REDIS = new RedisExtension();

    @Override
    String uri() {
        return REDIS.uri();
    }
}
