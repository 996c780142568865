package dev.leasehold.examples.demo;

import java.sql.SQLException;

/** One part of the demo. It throws if things do not go as it tells. */
interface Scene {
    void play(Stage stage) throws SQLException, InterruptedException;
}
