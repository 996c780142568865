package dev.leasehold.cache.internal.protocol;

/** A user's key, and where it is in Redis. */
public final class Key {
    final String text;
    final Shard shard;
    final byte[][] inRedis;

    Key(String text, Shard shard, byte[] inRedis) {
        this.text = text;
        this.shard = shard;
        this.inRedis = new byte[][] {inRedis};
    }

    public String text() {
        return text;
    }

    public Feed feed() {
        return shard.feed;
    }
}
