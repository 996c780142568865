package dev.leasehold.examples.fencing;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.examples.support.Sql;
import dev.leasehold.fencing.MemoryFence;
import dev.leasehold.fencing.RedisClaim;
import dev.leasehold.fencing.RedisFence;
import dev.leasehold.fencing.RowFence;
import dev.leasehold.fencing.SqlClaim;
import dev.leasehold.fencing.TableFence;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;

/** The code in docs/fencing.md. */
final class FencingExamples {
    private FencingExamples() {}

    static void deposit(LockClient locks, Connection db, long id, long amount)
            throws SQLException, InterruptedException {
        RowFence accounts = RowFence.of("accounts", "fence_token", "id");

        try (Lease lease = locks.acquire("account:" + id, Duration.ofSeconds(5))) {
            SqlClaim claim = accounts.claim(db, lease, id);
            long balance = readBalance(db, id);
            claim.write(db, tx -> writeBalance(tx, id, balance + amount));
        }
    }

    static void openAccount(LockClient locks, Connection db, long id) throws SQLException, InterruptedException {
        TableFence fences = TableFence.of("leasehold_fences");

        try (Lease lease = locks.acquire("new-account:" + id, Duration.ofSeconds(5))) {
            SqlClaim claim = fences.claim(db, lease);
            if (!accountExists(db, id)) {
                claim.write(db, tx -> insertAccount(tx, id));
            }
        }
    }

    static void restock(LockClient locks, LockClient dataServer) throws InterruptedException {
        RedisFence fence = RedisFence.on(dataServer);

        try (Lease lease = locks.acquire("stock:456", Duration.ofSeconds(5))) {
            RedisClaim stock = fence.claim(lease, "stock:456");
            long units = stock.get().map(Long::parseLong).orElse(0L);
            stock.set(Long.toString(units + 10));
            stock.write("EXPIRE", "3600");
        }
    }

    static long count(Lease lease) {
        MemoryFence<Long> counter = new MemoryFence<>(0L);

        MemoryFence<Long>.Claim claim = counter.claim(lease);
        claim.set(claim.get() + 1);
        return counter.peek();
    }

    static long readBalance(Connection db, long id) throws SQLException {
        return Sql.number(db, "SELECT balance FROM accounts WHERE id = ?", id);
    }

    private static void writeBalance(Connection db, long id, long balance) throws SQLException {
        Sql.update(db, "UPDATE accounts SET balance = ? WHERE id = ?", balance, id);
    }

    private static boolean accountExists(Connection db, long id) throws SQLException {
        return Sql.number(db, "SELECT COUNT(*) FROM accounts WHERE id = ?", id) > 0;
    }

    private static void insertAccount(Connection db, long id) throws SQLException {
        Sql.update(db, "INSERT INTO accounts (id, balance) VALUES (?, 0)", id);
    }
}
