package dev.leasehold.fencing;

import dev.leasehold.testkit.MariaDbServer;
import java.sql.Connection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = "dev.leasehold.testkit.MariaDbServer#isInstalled", disabledReason = MariaDbServer.NOT_INSTALLED)
class MariaDbFenceTest {
    private static MariaDbServer server;

    @BeforeAll
    static void start() {
        server = MariaDbServer.start();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Nested
    class AtDefaultIsolation extends SqlRaceCases {
        AtDefaultIsolation() {
            super(server.jdbcUrl(), SqlSessions.DEFAULT_ISOLATION);
        }
    }

    @Nested
    class AtSerializable extends SqlRaceCases {
        AtSerializable() {
            super(server.jdbcUrl(), Connection.TRANSACTION_SERIALIZABLE);
        }
    }

    /** Snapshot isolation is the default from MariaDB 11.6 on. */
    @Nested
    class WithSnapshotIsolationAndCountingChangedRows extends SqlRaceCases {
        WithSnapshotIsolationAndCountingChangedRows() {
            super(
                    server.jdbcUrl() + "&useAffectedRows=true&sessionVariables=innodb_snapshot_isolation=ON",
                    SqlSessions.DEFAULT_ISOLATION);
        }
    }
}
