package dev.leasehold.examples.support;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.UUID;
import org.h2.tools.Server;

/** An in-memory H2 database that other processes reach over loopback. */
public final class LocalDatabase implements AutoCloseable {
    static {
        System.setProperty("h2.bindAddress", "127.0.0.1");
    }

    private final String name = "mem:" + UUID.randomUUID() + ";USER=leasehold;PASSWORD=" + UUID.randomUUID();
    private final Connection connection;
    private final Server server;

    public LocalDatabase() throws SQLException {
        connection = DriverManager.getConnection("jdbc:h2:" + name);
        server = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
    }

    /** This process's own connection, which keeps the database alive. */
    public Connection connection() {
        return connection;
    }

    public String url() {
        return "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/" + name + ";LOCK_TIMEOUT=10000";
    }

    @Override
    public void close() throws SQLException {
        server.stop();
        connection.close();
    }
}
