package dev.leasehold.examples.fencing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.LockClient;
import dev.leasehold.examples.support.LocalDatabase;
import dev.leasehold.examples.support.Sql;
import dev.leasehold.fencing.TableFence;
import dev.leasehold.testkit.RedisServer;
import java.sql.Connection;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class FencingExamplesTest {
    @Test
    void theDocumentedCodeWorks() throws Exception {
        try (RedisServer redis = RedisServer.start();
                LockClient locks = LockClient.connect(redis.uri());
                LocalDatabase database = new LocalDatabase()) {
            Connection db = database.connection();
            Sql.update(db, "CREATE TABLE accounts (id BIGINT PRIMARY KEY, balance BIGINT, fence_token BIGINT)");
            TableFence.of("leasehold_fences").createTable(db);

            for (int i = 0; i < 2; i++) {
                FencingExamples.openAccount(locks, db, 7);
                FencingExamples.deposit(locks, db, 7, 50);
                FencingExamples.restock(locks, locks);
            }

            assertThat(FencingExamples.readBalance(db, 7)).isEqualTo(100);
            assertThat(redis.command("GET", "stock:456")).isEqualTo("20");
            assertThat(locks.withLock("counter", Duration.ofSeconds(5), FencingExamples::count))
                    .isEqualTo(1);
        }
    }
}
