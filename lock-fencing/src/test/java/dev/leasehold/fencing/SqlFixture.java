package dev.leasehold.fencing;

import static dev.leasehold.fencing.SqlSessions.execute;
import static dev.leasehold.fencing.SqlSessions.number;

import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Fresh tables, and a connection each for an earlier and a later holder. */
abstract class SqlFixture {
    // At the top of the range, where a floating-point comparison would first go wrong.
    static final long LATE = (1L << 53) - 1;
    static final long EARLY = LATE - 1;

    static final RowFence ACCOUNTS = RowFence.of("accounts", "fence", "id");
    static final TableFence FENCES = TableFence.of("fences");

    private final String url;
    private final int isolation;

    SqlSessions sessions;
    Connection early;
    Connection late;

    SqlFixture(String url, int isolation) {
        this.url = url;
        this.isolation = isolation;
    }

    @BeforeEach
    void createTables() throws SQLException {
        sessions = new SqlSessions(url, isolation);
        early = sessions.open();
        late = sessions.open();
        execute(
                early,
                "DROP TABLE IF EXISTS accounts",
                "DROP TABLE IF EXISTS fences",
                "DROP TABLE IF EXISTS scratch",
                "DROP TABLE IF EXISTS entries",
                "CREATE TABLE entries (amount BIGINT)",
                "CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT, fence BIGINT)",
                "INSERT INTO accounts VALUES (1, 0, NULL), (2, 0, NULL)");
        FENCES.createTable(early);
    }

    @AfterEach
    void disconnect() throws SQLException {
        sessions.close();
    }

    static long balance(Connection connection) throws SQLException {
        return number(connection, "SELECT balance FROM accounts WHERE id = 1");
    }

    static SqlClaim.Writes setBalance(long balance) {
        return connection -> execute(connection, "UPDATE accounts SET balance = " + balance + " WHERE id = 1");
    }
}
