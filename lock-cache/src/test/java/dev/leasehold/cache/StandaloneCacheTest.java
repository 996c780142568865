package dev.leasehold.cache;

class StandaloneCacheTest extends CacheCases {
    @Override
    String uri() {
        return SharedServerTestBase.REDIS.uri();
    }
}
