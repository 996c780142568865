package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Keys;
import dev.leasehold.spi.Lua;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Script;

/** The part of a cache that is in one slot: its operations, its channel and its generation. */
final class Shard {
    private static final Lua ENTRY = CacheLua.file("cache-entry");
    private static final Script CLAIM = Script.of(Lua.TOKENS, Lua.PUBLISH, ENTRY, CacheLua.file("cache-claim"));
    private static final Script STORE = Script.of(Lua.TOKENS, Lua.PUBLISH, ENTRY, CacheLua.file("cache-store"));
    private static final Script RENEW = Script.of(Lua.TOKENS, ENTRY, CacheLua.file("cache-renew"));
    private static final Lua NUMBER = CacheLua.file("cache-number");
    private static final Script CHANGE =
            Script.of(Lua.TOKENS, Lua.PUBLISH, ENTRY, NUMBER, CacheLua.file("cache-change"));
    private static final Script INVALIDATE =
            Script.of(Lua.TOKENS, Lua.PUBLISH, NUMBER, CacheLua.file("cache-invalidate"));
    static final byte[][] NONE = {};

    final CacheClient caches;
    final int slot;
    final byte[] entryPrefix;
    final byte[] channel;
    final ChangeListener changes;
    final Generation generation;
    final CheckedRead get;
    final CheckedRead checkedClaim;
    final Operation store;
    final Operation renew;
    final ChangeNumbers numbers;
    final ChangeNumbers.Change putOrWrite;
    final ChangeNumbers.Change invalidate;

    Shard(CacheClient caches, int slot, String name) {
        this.caches = caches;
        this.slot = slot;
        Keys keys = caches.redis.keys();
        entryPrefix = keys.beside(slot, "cache:" + name + ":");
        channel = keys.beside(slot, "cache-changes:" + name);
        changes = new ChangeListener(caches, slot, channel, entryPrefix.length);
        generation = new Generation(caches, slot, keys.beside(slot, "cache-generation:" + name), channel);
        byte[][] shared = {channel};
        store = Operation.of(STORE, slot, NONE, shared);
        renew = Operation.of(RENEW, slot);
        numbers = new ChangeNumbers(generation, channel);
        putOrWrite = numbers.change((sharedKeys, args) -> Operation.of(CHANGE, slot, sharedKeys, args));
        invalidate = numbers.change((sharedKeys, args) -> Operation.perKey(INVALIDATE, slot, sharedKeys, args));
        get = new CheckedRead(generation, Operation.get(slot));
        checkedClaim = new CheckedRead(generation, Operation.of(CLAIM, slot, NONE, shared));
    }

    void close() {
        changes.close();
        generation.close();
    }
}
