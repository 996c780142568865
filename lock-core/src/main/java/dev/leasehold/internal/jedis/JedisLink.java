package dev.leasehold.internal.jedis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.internal.runtime.SystemEnvironment;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Subscriber;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.apache.commons.pool2.BasePooledObjectFactory;
import org.apache.commons.pool2.PooledObject;
import org.apache.commons.pool2.impl.DefaultPooledObject;
import org.apache.commons.pool2.impl.GenericObjectPool;
import org.apache.commons.pool2.impl.GenericObjectPoolConfig;
import org.jspecify.annotations.Nullable;

/** Pooled connections to a real server, and the threads that use them for callers who cannot. */
public final class JedisLink implements Link {
    private static final long OUT_OF_MEMORY_RETRY_NANOS = MILLISECONDS.toNanos(100);

    private final Address address;
    private final String addressText;
    private final Endpoint endpoint;
    private final SystemEnvironment environment;
    private final IoThreads ioThreads;
    private final Subscriptions subscriptions;
    private final AtomicLong fastestTripNanos = new AtomicLong(Long.MAX_VALUE);

    /** Idle or in use. */
    private final Set<PooledConnection> connections = ConcurrentHashMap.newKeySet();

    // Two pools, so that locks keep their connection when the server has no more to give.
    private final GenericObjectPool<PooledConnection> forLocks = newPool();
    private final GenericObjectPool<PooledConnection> forData = newPool();

    public JedisLink(Address address, Access access, SystemEnvironment environment) {
        this.address = address;
        endpoint = new Endpoint(address, access);
        this.environment = environment;
        addressText = address.toString();
        ioThreads = new IoThreads(environment.threads("io"));
        subscriptions = new Subscriptions(endpoint, environment.threads("subscriber"));
    }

    @Override
    public String address() {
        return addressText;
    }

    @Override
    public void converse(Conversation conversation, boolean onThisThread) {
        PooledConnection pooled;
        try {
            pooled = poolFor(conversation).borrowObject();
        } catch (Exception closed) {
            conversation.fail(closedFailure());
            return;
        }
        // Connecting can take longer than any timeout (DNS has none), so a caller never does it.
        if (onThisThread && pooled.connection.isOpen()) {
            useConnection(conversation, pooled, false);
            return;
        }
        try {
            ioThreads.execute(() -> useConnection(conversation, pooled, true));
        } catch (RejectedExecutionException closed) {
            conversation.fail(closedFailure());
        } catch (Error noThread) {
            poolFor(conversation).returnObject(pooled);
            throw noThread;
        }
    }

    @Override
    public void subscribe(byte[] channel, Subscriber subscriber) {
        subscriptions.add(channel, subscriber);
    }

    @Override
    public void unsubscribe(byte[] channel) {
        subscriptions.remove(channel);
    }

    @Override
    public void close() {
        subscriptions.close();
        ioThreads.close();
        forLocks.close();
        forData.close();
        connections.forEach(inUse -> inUse.connection.close());
    }

    private void useConnection(Conversation conversation, PooledConnection pooled, boolean onOwnThread) {
        Throwable error = null;
        try {
            boolean newConnection = !pooled.connection.isOpen();
            if (newConnection) {
                pooled.open();
            }
            List<byte[][]> commands = conversation.open(newConnection);
            while (!commands.isEmpty()) {
                commands = conversation.next(pooled.roundTrip(conversation, commands, !onOwnThread), onOwnThread);
            }
            if (conversation.distrustsConnection()) {
                discard(poolFor(conversation), pooled, true);
            } else {
                poolFor(conversation).returnObject(pooled);
            }
        } catch (Throwable e) {
            error = e;
        }
        endDespiteFullHeap(conversation, pooled, error, onOwnThread);
    }

    private void endDespiteFullHeap(
            Conversation conversation, PooledConnection pooled, @Nullable Throwable error, boolean onOwnThread) {
        while (true) {
            try {
                if (onOwnThread) {
                    ioThreads.noteTaskIsEnding();
                }
                if (error == null) {
                    conversation.onReleased();
                } else {
                    fail(conversation, pooled, error);
                }
                return;
            } catch (OutOfMemoryError full) {
                if (!onOwnThread || ioThreads.isClosed()) {
                    throw full;
                }
                LockSupport.parkNanos(OUT_OF_MEMORY_RETRY_NANOS);
            }
        }
    }

    private void fail(Conversation conversation, PooledConnection pooled, Throwable error) {
        GenericObjectPool<PooledConnection> pool = poolFor(conversation);
        if (!(error instanceof Exception exception)) {
            discard(pool, pooled, false);
            String why = "The client could not finish a request to Redis at " + address + ": " + error;
            conversation.failAlone(new Failure(Failure.Kind.UNKNOWN, why, error));
        } else if (pooled.wasIdle()) {
            discard(pool, pooled, true);
            String why = "An idle connection to Redis at " + address + " no longer answered";
            conversation.failAlone(new Failure(Failure.Kind.UNKNOWN, why, error));
        } else {
            Failure failure = pooled.connection.explain(exception);
            // What broke a connection has probably broken the idle ones too, but a refused one proves nothing.
            discard(pool, pooled, pooled.connection.isOpen());
            conversation.fail(failure);
        }
    }

    private static void discard(GenericObjectPool<PooledConnection> pool, PooledConnection pooled, boolean idleToo) {
        pooled.connection.close();
        if (idleToo) {
            pool.clear();
        }
        try {
            pool.invalidateObject(pooled);
        } catch (Exception alreadyDiscarded) {
            // It is closed, which is what matters.
        }
    }

    private GenericObjectPool<PooledConnection> poolFor(Conversation conversation) {
        return conversation.isLockTraffic() ? forLocks : forData;
    }

    private Failure closedFailure() {
        return new Failure(Failure.Kind.SUSPENDED, "the connection to " + address + " is closed", null);
    }

    private GenericObjectPool<PooledConnection> newPool() {
        GenericObjectPoolConfig<PooledConnection> config = new GenericObjectPoolConfig<>();
        // The node bounds its conversations, so borrowing never has to wait.
        config.setMaxTotal(-1);
        config.setBlockWhenExhausted(false);
        config.setJmxEnabled(false);
        return new GenericObjectPool<>(new Factory(), config);
    }

    private final class Factory extends BasePooledObjectFactory<PooledConnection> {
        @Override
        public PooledConnection create() {
            PooledConnection pooled = new PooledConnection(
                    new RedisConnection(endpoint), endpoint.access(), environment.alarms(), fastestTripNanos);
            connections.add(pooled);
            return pooled;
        }

        @Override
        public PooledObject<PooledConnection> wrap(PooledConnection pooled) {
            return new DefaultPooledObject<>(pooled);
        }

        @Override
        public void destroyObject(PooledObject<PooledConnection> wrapped) {
            wrapped.getObject().connection.close();
            connections.remove(wrapped.getObject());
        }
    }
}
