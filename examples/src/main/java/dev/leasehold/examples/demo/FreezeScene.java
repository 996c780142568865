package dev.leasehold.examples.demo;

import dev.leasehold.examples.demo.Stage.Worker;
import java.sql.SQLException;

/** A worker stops between its read and its write for longer than its lease, which no lock alone can make safe. */
final class FreezeScene implements Scene {
    @Override
    public void play(Stage stage) throws SQLException, InterruptedException {
        stage.announce("A worker is frozen past its lease");
        int order = stage.orders().add(1);
        Worker sleeper = stage.livingWorkers().get(0);
        Worker successor = stage.livingWorkers().get(1);

        stage.tell(sleeper.ask("begin " + order));
        sleeper.process().freeze();
        stage.tell(sleeper + " is frozen (kill -STOP), as by a long garbage collection");

        stage.tell(successor.ask("begin " + order));
        stage.tell(successor.ask("finish"));

        sleeper.process().resume();
        stage.tell(sleeper + " wakes up and goes on to its write");
        stage.tell(sleeper.ask("finish"));
    }
}
