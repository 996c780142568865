package dev.leasehold.examples.support;

import static java.util.Objects.requireNonNull;

import dev.leasehold.LockClient;
import dev.leasehold.LockClientBuilder;
import dev.leasehold.testkit.JavaProcess;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;

/** What a worker process needs to know. It travels in the environment, since other users can read a command line. */
public record WorkerSettings(String redisUri, String keyPrefix, Duration leaseTime, String jdbcUrl, boolean fenced) {
    /** Reads what {@link #process} passed on. */
    public static WorkerSettings inherited() {
        return new WorkerSettings(
                variable("WORKER_REDIS"),
                variable("WORKER_PREFIX"),
                Duration.parse(variable("WORKER_LEASE")),
                variable("WORKER_JDBC"),
                Boolean.parseBoolean(variable("WORKER_FENCED")));
    }

    public JavaProcess.Builder process(Class<?> mainClass) {
        return JavaProcess.builder(mainClass)
                // Lost leases are expected here, and their warnings would bury the story.
                .jvmOptions(
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx64m",
                        // A full collection then leaves no garbage, so the heap in use is what is live.
                        "-XX:MarkSweepDeadRatio=0",
                        "-Dorg.slf4j.simpleLogger.defaultLogLevel=error")
                .environment("WORKER_REDIS", redisUri)
                .environment("WORKER_PREFIX", keyPrefix)
                .environment("WORKER_LEASE", leaseTime.toString())
                .environment("WORKER_JDBC", jdbcUrl)
                .environment("WORKER_FENCED", Boolean.toString(fenced));
    }

    public LockClientBuilder locks() {
        return LockClient.builder().uri(redisUri).keyPrefix(keyPrefix).leaseTime(leaseTime);
    }

    public Connection openDatabase() throws SQLException {
        return DriverManager.getConnection(jdbcUrl);
    }

    @Override
    public String toString() {
        return "WorkerSettings[credentials hidden]";
    }

    private static String variable(String name) {
        return requireNonNull(System.getenv(name), name);
    }
}
