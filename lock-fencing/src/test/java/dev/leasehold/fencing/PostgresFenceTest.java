package dev.leasehold.fencing;

import dev.leasehold.testkit.PostgresServer;
import java.sql.Connection;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = "dev.leasehold.testkit.PostgresServer#isInstalled", disabledReason = PostgresServer.NOT_INSTALLED)
class PostgresFenceTest {
    private static PostgresServer server;

    @BeforeAll
    static void start() {
        server = PostgresServer.start();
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
    class AtRepeatableRead extends SqlRaceCases {
        AtRepeatableRead() {
            super(server.jdbcUrl(), Connection.TRANSACTION_REPEATABLE_READ);
        }
    }

    @Nested
    class AtSerializable extends SqlRaceCases {
        AtSerializable() {
            super(server.jdbcUrl(), Connection.TRANSACTION_SERIALIZABLE);
        }
    }
}
