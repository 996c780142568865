package dev.leasehold.examples.support;

import dev.leasehold.fencing.SqlClaim;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** JDBC without the ceremony. */
public final class Sql {
    private Sql() {}

    public static void update(Connection db, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(sql)) {
            bind(statement, values).executeUpdate();
        }
    }

    /** Returns the first column of the first row; 0 for NULL or no row. */
    public static long number(Connection db, String query, Object... values) throws SQLException {
        try (PreparedStatement statement = db.prepareStatement(query);
                ResultSet rows = bind(statement, values).executeQuery()) {
            return rows.next() ? rows.getLong(1) : 0;
        }
    }

    /** Writes through the claim or, to show what goes wrong without one, in a plain transaction. */
    public static void write(Connection db, @Nullable SqlClaim claim, SqlClaim.Writes writes) throws SQLException {
        if (claim != null) {
            claim.write(db, writes);
            return;
        }
        db.setAutoCommit(false);
        try {
            writes.run(db);
            db.commit();
        } finally {
            db.rollback();
            db.setAutoCommit(true);
        }
    }

    private static PreparedStatement bind(PreparedStatement statement, Object... values) throws SQLException {
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }
}
