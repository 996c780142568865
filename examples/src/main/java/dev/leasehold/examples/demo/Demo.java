package dev.leasehold.examples.demo;

import dev.leasehold.LockUnavailableException;
import dev.leasehold.examples.support.LocalDatabase;
import dev.leasehold.examples.support.WorkerSettings;
import dev.leasehold.testkit.RedisServer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/** Worker processes ship every order exactly once, although one is killed and one is frozen. */
public final class Demo {
    private static final Duration LEASE_TIME = Duration.ofSeconds(1);
    private static final List<Scene> SCENES = List.of(new RaceScene(), new FreezeScene(), new StampedeScene());

    private Demo() {}

    /** With the argument {@code --fencing=false}, shows the duplicate that fencing prevents. */
    public static void main(String[] args) throws SQLException, InterruptedException {
        boolean fenced = !List.of(args).contains("--fencing=false");
        String redisUrl = System.getenv().getOrDefault("REDIS_URL", "").strip();
        boolean correct = false;
        try (RedisServer ownRedis = redisUrl.isEmpty() ? RedisServer.start() : null) {
            System.out.println(
                    ownRedis != null ? "Started Redis on port " + ownRedis.port() + "." : "Using REDIS_URL.");
            correct = run(ownRedis != null ? ownRedis.uri() : redisUrl, fenced);
        } catch (LockUnavailableException | IllegalArgumentException e) {
            System.err.println(e.getMessage());
        }
        System.exit(correct ? 0 : 1);
    }

    private static boolean run(String redisUri, boolean fenced) throws SQLException, InterruptedException {
        try (LocalDatabase database = new LocalDatabase()) {
            String keyPrefix = "leasehold-demo:" + UUID.randomUUID() + ":";
            WorkerSettings settings = new WorkerSettings(redisUri, keyPrefix, LEASE_TIME, database.url(), fenced);
            // A wrong REDIS_URL is reported once here, and not by every worker.
            settings.locks().build().close();
            Orders orders = Orders.create(database.connection());
            try (Stage stage = new Stage(settings, orders)) {
                for (Scene scene : SCENES) {
                    scene.play(stage);
                }
            }
            Orders.Tally tally = orders.tally();
            System.out.println();
            System.out.println(tally);
            return tally.isCorrect();
        }
    }
}
