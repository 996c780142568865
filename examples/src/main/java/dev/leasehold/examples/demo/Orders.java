package dev.leasehold.examples.demo;

import static dev.leasehold.examples.support.Sql.number;
import static dev.leasehold.examples.support.Sql.update;

import java.sql.Connection;
import java.sql.SQLException;

/** The demo's tables. No constraint stops a second shipment: that is left to the lock and the fence. */
record Orders(Connection db) {
    static Orders create(Connection db) throws SQLException {
        update(db, "CREATE TABLE orders (id INT PRIMARY KEY, shipped BOOLEAN DEFAULT FALSE, fence_token BIGINT)");
        update(db, "CREATE TABLE shipments (order_id INT, worker INT)");
        return new Orders(db);
    }

    /** Adds open orders, and returns the id of the last. */
    int add(int count) throws SQLException {
        int before = (int) number(db, "SELECT COUNT(*) FROM orders");
        update(db, "INSERT INTO orders (id) SELECT x FROM SYSTEM_RANGE(?, ?)", before + 1, before + count);
        return before + count;
    }

    boolean isOpen(int order) throws SQLException {
        return number(db, "SELECT COUNT(*) FROM orders WHERE id = ? AND NOT shipped", order) == 1;
    }

    void ship(int order, int worker) throws SQLException {
        update(db, "UPDATE orders SET shipped = TRUE WHERE id = ?", order);
        update(db, "INSERT INTO shipments VALUES (?, ?)", order, worker);
    }

    long shipperOf(int order) throws SQLException {
        return number(db, "SELECT worker FROM shipments WHERE order_id = ?", order);
    }

    Tally tally() throws SQLException {
        long processed = number(db, "SELECT COUNT(DISTINCT order_id) FROM shipments");
        return new Tally(
                processed,
                number(db, "SELECT COUNT(*) FROM orders") - processed,
                number(db, "SELECT COUNT(*) FROM shipments") - processed);
    }

    record Tally(long processed, long missed, long duplicates) {
        boolean isCorrect() {
            return missed == 0 && duplicates == 0;
        }

        @Override
        public String toString() {
            return "Orders processed: " + processed + ", missed: " + missed + ", duplicates: " + duplicates;
        }
    }
}
