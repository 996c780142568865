package dev.leasehold.examples.soak;

import dev.leasehold.Lease;
import dev.leasehold.LeaseLostException;
import dev.leasehold.LockClient;
import dev.leasehold.LockTimeoutException;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.examples.support.Sql;
import dev.leasehold.examples.support.WorkerSettings;
import dev.leasehold.fencing.RowFence;
import dev.leasehold.fencing.SqlClaim;
import dev.leasehold.fencing.StaleTokenException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A process that applies pending updates until it is killed. Its argument is a seed. */
public final class BalanceWorker {
    static final String READY = "ready";
    static final String REFUSED = "refused";

    private static final RowFence ACCOUNT_FENCE = RowFence.of("accounts", "fence_token", "id");
    private static final int THREADS = 2;
    private static final int THINK_MILLIS = 4;

    private BalanceWorker() {}

    public static void main(String[] args) throws SQLException {
        // An unexpected error ends the process, which fails the run.
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            System.getLogger(BalanceWorker.class.getName()).log(System.Logger.Level.ERROR, "Worker failed", error);
            Runtime.getRuntime().halt(1);
        });
        WorkerSettings settings = WorkerSettings.inherited();
        LockClient locks = settings.locks().connectLazily().build();
        SplittableRandom seeds = new SplittableRandom(Long.parseLong(args[0]));
        for (int i = 0; i < THREADS; i++) {
            Connection db = settings.openDatabase();
            SplittableRandom random = seeds.split();
            new Thread(() -> work(locks, db, settings.fenced(), random)).start();
        }
        System.out.println(READY);
    }

    private static void work(LockClient locks, Connection db, boolean fenced, SplittableRandom random) {
        try {
            while (true) {
                int account = random.nextInt(Ledger.ACCOUNTS);
                try (Lease lease = locks.acquire(Ledger.lockName(account), Duration.ofMillis(10))) {
                    increment(db, account, fenced ? ACCOUNT_FENCE.claim(db, lease, account) : null);
                } catch (StaleTokenException e) {
                    System.out.println(REFUSED);
                } catch (LockTimeoutException | LeaseLostException | LockUnavailableException e) {
                    Thread.sleep(1);
                }
            }
        } catch (SQLException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void increment(Connection db, int account, @Nullable SqlClaim claim)
            throws SQLException, InterruptedException {
        Ledger ledger = new Ledger(db);
        long update = ledger.nextUpdate(account);
        long balance = ledger.balance(account);
        Thread.sleep(THINK_MILLIS);
        if (update != 0) {
            Sql.write(db, claim, tx -> ledger.apply(update, account, balance + 1));
        }
    }
}
