package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.Redis;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What all the caches of one lock client share. */
public final class CacheClient {
    final ClientSpi spi;
    final EventLoop loop;
    final Redis redis;
    final Set<Call> waitingCalls = new LinkedHashSet<>();
    private final Map<String, Keyspace> keyspaces = new LinkedHashMap<>();
    private final Map<Integer, Heartbeat> heartbeats = new HashMap<>();
    private final Map<Integer, UnreplicatedChanges> unreplicatedChanges = new LinkedHashMap<>();
    private final Set<Runnable> closeHooks = new LinkedHashSet<>();

    private CacheClient(ClientSpi spi, Redis redis) {
        this.spi = spi;
        this.loop = spi.loop();
        this.redis = redis;
        spi.onServerReplaced(replaced -> unreplicatedChanges.forEach((slot, witnesses) -> {
            if (replaced.test(slot)) {
                witnesses.recheckAll();
            }
        }));
        spi.onClose(() -> {
            List.copyOf(waitingCalls).forEach(call -> call.end(ClientSpi::closedError));
            List.copyOf(keyspaces.values()).forEach(keyspace -> keyspace.failedChanges.onClientClosing());
            List.copyOf(closeHooks).forEach(loop::callback);
        });
    }

    /** From any thread. */
    public static CacheClient of(ClientSpi spi, Redis redis) {
        return spi.extension(CacheClient.class, () -> new CacheClient(spi, redis));
    }

    /** Returns the cache of this name, for the caller to {@linkplain Keyspace#release release}. From any thread. */
    public Keyspace open(String name) {
        return loop.call(() -> retain(name));
    }

    Keyspace retain(String name) {
        return keyspaces.computeIfAbsent(name, key -> new Keyspace(this, name)).retain();
    }

    /** Runs {@code hook} on a callback thread when the client closes, unless it has been removed. */
    public void addCloseHook(Runnable hook) {
        closeHooks.add(hook);
    }

    public void removeCloseHook(Runnable hook) {
        closeHooks.remove(hook);
    }

    void forget(String name) {
        keyspaces.remove(name);
    }

    Heartbeat heartbeat(int slot) {
        return heartbeats.computeIfAbsent(slot, key -> new Heartbeat(this, slot));
    }

    UnreplicatedChanges unreplicatedChanges(int slot) {
        return unreplicatedChanges.computeIfAbsent(slot, key -> new UnreplicatedChanges(this, slot));
    }
}
