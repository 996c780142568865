package dev.leasehold.examples.demo;

import dev.leasehold.Lease;
import dev.leasehold.LeaseLostException;
import dev.leasehold.LockClient;
import dev.leasehold.examples.support.Sql;
import dev.leasehold.examples.support.WorkerSettings;
import dev.leasehold.fencing.RowFence;
import dev.leasehold.fencing.SqlClaim;
import dev.leasehold.fencing.StaleTokenException;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Scanner;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A process that ships orders. It reads commands: {@code race FIRST LAST}, or {@code begin ORDER}, which stops before
 * the write until {@code finish}.
 */
public final class OrderWorker {
    private static final RowFence ORDER_FENCE = RowFence.of("orders", "fence_token", "id");

    private final int number;
    private final LockClient locks;
    private final Connection db;
    private final Orders orders;
    private final boolean fenced;
    private int shipped;

    private OrderWorker(int number, LockClient locks, Connection db, boolean fenced) {
        this.number = number;
        this.locks = locks;
        this.db = db;
        this.orders = new Orders(db);
        this.fenced = fenced;
    }

    public static void main(String[] args) throws SQLException, InterruptedException {
        WorkerSettings settings = WorkerSettings.inherited();
        try (LockClient locks = settings.locks().build();
                Connection db = settings.openDatabase();
                Scanner commands = new Scanner(System.in, StandardCharsets.UTF_8)) {
            OrderWorker worker = new OrderWorker(Integer.parseInt(args[0]), locks, db, settings.fenced());
            System.out.println("is ready");
            while (commands.hasNext()) {
                boolean race = commands.next().equals("race");
                int order = commands.nextInt();
                System.out.println(race ? worker.race(order, commands.nextInt()) : worker.shipSlowly(order, commands));
            }
        }
    }

    /** Lock, claim, read, write. */
    private void ship(int order, Consumer<Lease> beforeWrite) throws SQLException, InterruptedException {
        try (Lease lease = locks.acquire("order:" + order, Duration.ofSeconds(30))) {
            SqlClaim claim = fenced ? ORDER_FENCE.claim(db, lease, order) : null;
            if (orders.isOpen(order)) {
                beforeWrite.accept(lease);
                Sql.write(db, claim, tx -> orders.ship(order, number));
                shipped++;
            }
        } catch (LeaseLostException reportedByClose) {
            // The work is over by now, and the fence has had its say.
        }
    }

    private String race(int first, int last) throws SQLException, InterruptedException {
        List<Integer> todo =
                new ArrayList<>(IntStream.rangeClosed(first, last).boxed().toList());
        Collections.shuffle(todo);
        int before = shipped;
        for (int order : todo) {
            try {
                ship(order, lease -> {});
            } catch (StaleTokenException e) {
                // A later holder has the order.
            }
        }
        return "tried all " + todo.size() + " orders and shipped " + (shipped - before);
    }

    private String shipSlowly(int order, Scanner commands) throws SQLException, InterruptedException {
        try {
            ship(order, lease -> {
                System.out.println("locks order " + order + " with token " + lease.token() + " and reads: not shipped");
                commands.next();
            });
            return "ships order " + order;
        } catch (StaleTokenException e) {
            return "is REFUSED. " + e.getMessage();
        }
    }
}
