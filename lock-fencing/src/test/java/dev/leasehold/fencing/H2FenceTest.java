package dev.leasehold.fencing;

import java.sql.Connection;
import org.junit.jupiter.api.Nested;

class H2FenceTest {
    private static final String URL = "jdbc:h2:mem:fencing;LOCK_TIMEOUT=2000";

    @Nested
    class AtDefaultIsolation extends SqlRaceCases {
        AtDefaultIsolation() {
            super(URL, SqlSessions.DEFAULT_ISOLATION);
        }
    }

    @Nested
    class AtSerializable extends SqlRaceCases {
        AtSerializable() {
            super(URL, Connection.TRANSACTION_SERIALIZABLE);
        }
    }
}
