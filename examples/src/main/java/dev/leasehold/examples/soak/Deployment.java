package dev.leasehold.examples.soak;

import dev.leasehold.testkit.RedisFixture;
import dev.leasehold.testkit.RedisServer;
import java.util.List;

/** Running Redis in one topology, and the faults that this topology can suffer. */
record Deployment(RedisFixture redis, List<Fault> faults) implements AutoCloseable {
    static Deployment start(String topology) {
        return switch (topology) {
            case "standalone" -> standalone();
            default -> throw new IllegalArgumentException("topology must be standalone, but is " + topology);
        };
    }

    private static Deployment standalone() {
        RedisServer server = RedisServer.start();
        return new Deployment(
                server,
                List.of(
                        new Fault("flush", random -> server.command("FLUSHALL")),
                        new Fault("restart", random -> server.restartEmpty())));
    }

    @Override
    public void close() {
        redis.close();
    }
}
