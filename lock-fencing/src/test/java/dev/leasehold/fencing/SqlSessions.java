package dev.leasehold.fencing;

import static org.awaitility.Awaitility.await;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** One test's connections to a database, all at one isolation level. */
final class SqlSessions implements AutoCloseable {
    static final int DEFAULT_ISOLATION = -1;

    private final String url;
    private final int isolation;
    private final List<Connection> connections = new CopyOnWriteArrayList<>();

    SqlSessions(String url, int isolation) {
        this.url = url;
        this.isolation = isolation;
    }

    Connection open() throws SQLException {
        Connection connection = DriverManager.getConnection(url);
        connections.add(connection);
        if (isolation != DEFAULT_ISOLATION) {
            connection.setTransactionIsolation(isolation);
        }
        return connection;
    }

    static void execute(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    static long number(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    static <T> Future<T> inBackground(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    /** Waits until the database reports a session that is held up by a lock. */
    void awaitBlocked() throws SQLException {
        Connection observer = open();
        String query = switch (observer.getMetaData().getDatabaseProductName()) {
            case "PostgreSQL" -> "SELECT COUNT(*) FROM pg_locks WHERE NOT granted";
            case "MariaDB" ->
                "SELECT variable_value FROM information_schema.global_status"
                        + " WHERE variable_name = 'INNODB_ROW_LOCK_CURRENT_WAITS'";
            default -> "SELECT COUNT(*) FROM information_schema.sessions WHERE blocker_id IS NOT NULL";
        };
        await().pollInterval(Duration.ofMillis(5)).until(() -> number(observer, query) > 0);
    }

    @Override
    public void close() throws SQLException {
        for (Connection connection : connections) {
            connection.close();
        }
    }
}
