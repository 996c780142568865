package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Subscriber;
import dev.leasehold.spi.support.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One slot's channel for changes that a replica may lack, which a {@link Generation} must hear to be a witness. A message
 * is {@code <term> <stamp> <the generation's key>}.
 */
final class UnreplicatedChanges implements Subscriber {
    private final CacheClient caches;
    private final int slot;
    private final Map<String, Generation> generations = new LinkedHashMap<>();
    private long listeningSince = Long.MAX_VALUE;

    UnreplicatedChanges(CacheClient caches, int slot) {
        this.caches = caches;
        this.slot = slot;
    }

    static byte[] channel(CacheClient caches, int slot) {
        return caches.redis.keys().beside(slot, "cache-unreplicated");
    }

    void add(Generation generation) {
        generations.put(Text.string(generation.key), generation);
        caches.redis.subscribe(slot, channel(caches, slot), this);
    }

    void remove(Generation generation) {
        if (generations.remove(Text.string(generation.key), generation) && generations.isEmpty()) {
            listeningSince = Long.MAX_VALUE;
            caches.redis.unsubscribe(channel(caches, slot));
        }
    }

    boolean hasListenedSince(long time) {
        return listeningSince <= time;
    }

    void recheckAll() {
        List.copyOf(generations.values()).forEach(Generation::recheck);
    }

    @Override
    public void onMessage(byte[] message) {
        String[] words = Text.string(message).split(" ", 3);
        Generation generation = words.length == 3 ? generations.get(words[2]) : null;
        if (generation != null && words[1].matches("[0-9]{1,18}")) {
            generation.onUnreplicatedChange(words[0], Long.parseLong(words[1]));
        }
    }

    @Override
    public void onListening() {
        listeningSince = caches.loop.now();
        recheckAll();
    }

    @Override
    public void onDisconnected() {
        listeningSince = Long.MAX_VALUE;
    }
}
