package dev.leasehold.cache;

import dev.leasehold.testkit.RedisServer;

/** Gives its tests one server, which they must leave running. */
abstract class SharedServerTestBase extends CacheTestBase {
    /** The testkit ends it with the JVM. */
    static final RedisServer REDIS = RedisServer.start();

    @Override
    final String uri() {
        return REDIS.uri();
    }

    final String redisKey(String key) {
        return "lock:~lh:cache:" + name + ":" + key;
    }

    final long millisLeft(String key) {
        return (Long) REDIS.command("PTTL", redisKey(key));
    }
}
