package dev.leasehold.bench.recovery;

import dev.leasehold.ClientBuilder;
import dev.leasehold.LockClient;
import dev.leasehold.internal.client.Clients;
import dev.leasehold.internal.runtime.Environment;
import dev.leasehold.internal.topology.Topology;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Builds clients that share a thread for each core, for their timers and sockets. Each runs the library's protocol with its defaults,
 * on connections of its own, so Redis meets what it would from separate machines. A thousand ordinary clients in one
 * JVM have 4,000 to 14,000 threads, and a small machine would time its scheduler instead.
 */
final class Crowd extends ClientBuilder<Crowd> {
    private static final EventLoopGroup THREADS = new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(),
            new DefaultThreadFactory("crowd", true),
            NioIoHandler.newFactory());

    private final EventLoop thread = THREADS.next();
    private final Deployment redis;

    Crowd(Deployment redis) {
        this.redis = redis;
    }

    @Override
    public LockClient build() {
        List<Address> seeds = redis.addresses().stream()
                .map(address -> address.split(":", 2))
                .map(parts -> new Address(parts[0], Integer.parseInt(parts[1])))
                .toList();
        Function<Address, Link> link = address -> new NettyLink(
                thread,
                new Address(address.host(), redis.directPort(address.port())),
                settings().commandTimeout());
        Topology.Links links = new Topology.Links(seeds, link, link, false);
        Environment environment = new SharedThread();
        return (switch (redis.kind()) {
                    case ONE_ADDRESS -> Clients.standalone(environment, settings(), link.apply(seeds.get(0)), false, 0);
                    case SENTINEL -> Clients.sentinel(environment, settings(), links, 0, redis.masterName());
                    case CLUSTER -> Clients.cluster(environment, settings(), links, 0);
                })
                .start();
    }

    private final class SharedThread implements Environment {
        private @Nullable Future<?> alarm;

        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public synchronized void setAlarm(long delayNanos, Runnable task) {
            close();
            alarm = thread.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
        }

        @Override
        public void callback(Runnable task) {
            thread.execute(task);
        }

        @Override
        public void log(Runnable call) {}

        @Override
        public long randomLong() {
            return ThreadLocalRandom.current().nextLong();
        }

        @Override
        public String process() {
            return "crowd";
        }

        @Override
        public synchronized void close() {
            if (alarm != null) {
                alarm.cancel(false);
            }
        }
    }
}
