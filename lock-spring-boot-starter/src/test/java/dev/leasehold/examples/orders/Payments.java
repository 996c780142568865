package dev.leasehold.examples.orders;

import dev.leasehold.fencing.RowFence;
import dev.leasehold.fencing.SqlClaim;
import dev.leasehold.spring.CurrentLease;
import dev.leasehold.spring.DistributedLock;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Charges orders. No constraint in the database stops a second charge. */
@Service
public class Payments {
    private static final RowFence ORDERS = RowFence.of("orders", "fence_token", "id");
    private static final Duration CARD_CHECK = Duration.ofMillis(20);

    private final DataSource database;
    private final JdbcClient sql;

    Payments(DataSource database) {
        this.database = database;
        sql = JdbcClient.create(database);
    }

    @DistributedLock(key = "'order:' + #orderId", waitFor = "30s")
    @Transactional(rollbackFor = SQLException.class)
    public boolean pay(long orderId) throws SQLException {
        Connection connection = DataSourceUtils.getConnection(database);
        SqlClaim claim = ORDERS.claim(connection, CurrentLease.get(), orderId);
        if (isPaid(orderId)) {
            return false;
        }
        claim.write(connection, tx -> charge(orderId));
        return true;
    }

    /** Shows what the same load does with a transaction alone. */
    @Transactional
    public boolean payUnguarded(long orderId) {
        if (isPaid(orderId)) {
            return false;
        }
        charge(orderId);
        return true;
    }

    private boolean isPaid(long orderId) {
        return sql.sql("SELECT paid FROM orders WHERE id = ?")
                .param(orderId)
                .query(Boolean.class)
                .single();
    }

    private void charge(long orderId) {
        LockSupport.parkNanos(CARD_CHECK.toNanos());
        sql.sql("INSERT INTO charges (order_id) VALUES (?)").param(orderId).update();
        sql.sql("UPDATE orders SET paid = TRUE WHERE id = ?").param(orderId).update();
    }
}
