package dev.leasehold.fencing;

import static dev.leasehold.fencing.SqlSessions.execute;
import static dev.leasehold.fencing.SqlSessions.inBackground;
import static dev.leasehold.fencing.SqlSessions.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** What every database must do when holders overlap, and within callers' transactions. */
abstract class SqlRaceCases extends SqlClaimCases {
    private static final int RACERS = 4;

    SqlRaceCases(String url, int isolation) {
        super(url, isolation);
    }

    @Test
    void writesJoinTheCallersTransaction() throws SQLException {
        SqlClaim claim = ACCOUNTS.claimWithToken(early, EARLY, 1);
        early.setAutoCommit(false);

        claim.write(early, append(1));
        early.rollback();
        assertThat(latest(late)).isZero();

        claim.write(early, append(2));
        claim.write(early, append(3));
        early.commit();
        assertThat(latest(late)).isEqualTo(3);
    }

    @Test
    void aRefusedWriteLeavesNothingForTheCallerToCommit() throws SQLException {
        SqlClaim claim = ACCOUNTS.claimWithToken(early, EARLY, 1);
        ACCOUNTS.claimWithToken(late, LATE, 1);
        early.setAutoCommit(false);

        assertThatThrownBy(() -> claim.write(early, append(1))).isInstanceOf(StaleTokenException.class);
        early.commit();

        assertThat(latest(late)).isZero();
    }

    @Test
    void aClaimInATransactionEndsWithItsRollback() throws SQLException {
        early.setAutoCommit(false);
        if (!claimsInTransactions(early)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> ACCOUNTS.claimWithToken(early, EARLY, 1))
                    .withMessageContaining("auto-commit");
            return;
        }
        SqlClaim undone = ACCOUNTS.claimWithToken(early, EARLY, 1);
        early.rollback();
        assertThatThrownBy(() -> undone.write(early, append(1))).isInstanceOf(StaleTokenException.class);
        early.rollback();

        ACCOUNTS.claimWithToken(early, EARLY, 1).write(early, append(latest(early) + 2));
        early.commit();
        assertThat(latest(late)).isEqualTo(2);
    }

    @Test
    void aClaimWaitsForAnOpenWriteAndThenSeesIt() throws Exception {
        pauseBeforeCommit();
        Future<Long> seen = inBackground(() -> {
            FENCES.claimWithToken(late, LATE, "a");
            return latest(late);
        });
        sessions.awaitBlocked();
        early.commit();

        assertThat(seen.get()).isEqualTo(1);
    }

    @Test
    void aClaimGivesUpOnAHolderThatIsPausedInItsTransaction() throws SQLException {
        pauseBeforeCommit();
        TableFence impatient = FENCES.withTimeout(Duration.ofMillis(1));

        assertThat(inBackground(() -> catchThrowable(() -> impatient.claimWithToken(late, LATE, "a"))))
                .succeedsWithin(Duration.ofSeconds(9))
                .isInstanceOf(SQLException.class);

        early.commit();
        assertThat(latest(late)).isEqualTo(1);
    }

    @Test
    void aTransactionThatWaitedToClaimLosesNoUpdate() throws Exception {
        pauseBeforeCommit();
        late.setAutoCommit(false);
        Future<Boolean> committed =
                inBackground(() -> tryIncrement(late, () -> FENCES.claimWithToken(late, LATE, "a")));
        if (claimsInTransactions(late)) {
            sessions.awaitBlocked();
        }
        early.commit();

        assertNoUpdateLost(committed.get());
    }

    @Test
    void aSnapshotFromBeforeTheLastWriteLosesNoUpdate() throws SQLException {
        SqlClaim first = FENCES.claimWithToken(early, EARLY, "a");
        takeSnapshot(late);
        first.write(early, append(1));

        assertNoUpdateLost(tryIncrement(late, () -> FENCES.claimWithToken(late, LATE, "a")));
    }

    @Test
    void aSnapshotFromBeforeAClaimOnAnotherConnectionLosesNoUpdate() throws SQLException {
        SqlClaim first = FENCES.claimWithToken(early, EARLY, "a");
        takeSnapshot(late);
        first.write(early, append(1));

        assertNoUpdateLost(tryIncrement(late, () -> FENCES.claimWithToken(sessions.open(), LATE, "a")));
    }

    @Test
    void racingFirstClaimsLeaveTheHighestToken() throws Exception {
        int names = 15;
        CyclicBarrier together = new CyclicBarrier(RACERS);
        race((racer, connection) -> {
            for (int name = 0; name < names; name++) {
                together.await(30, TimeUnit.SECONDS);
                try {
                    FENCES.claimWithToken(connection, racer, "name" + name);
                } catch (StaleTokenException e) {
                    assertThat(e.currentToken()).isGreaterThan(racer);
                }
            }
        });

        assertThat(number(early, "SELECT COUNT(*) FROM fences WHERE token = " + RACERS))
                .isEqualTo(names);
    }

    @Test
    void holdersThatAllOverlapLoseNoUpdate() throws Exception {
        AtomicLong tokens = new AtomicLong();
        AtomicLong committed = new AtomicLong();
        race((racer, connection) -> {
            connection.setAutoCommit(racer % 2 == 0);
            for (int attempt = 0; attempt < 40; attempt++) {
                if (tryIncrement(connection, () -> FENCES.claimWithToken(connection, tokens.incrementAndGet(), "a"))) {
                    committed.incrementAndGet();
                }
            }
        });
        // Overlapping claims may all cancel each other, but a holder that is alone gets through.
        assertThat(tryIncrement(late, () -> FENCES.claimWithToken(late, LATE, "a")))
                .isTrue();

        assertThat(latest(early)).isEqualTo(committed.get() + 1);
    }

    private static long latest(Connection connection) throws SQLException {
        return number(connection, "SELECT MAX(amount) FROM entries");
    }

    /** Inserts, because a database would catch two updates of one row by itself and so hide a gap in the fence. */
    private static SqlClaim.Writes append(long amount) {
        return connection -> execute(connection, "INSERT INTO entries VALUES (" + amount + ")");
    }

    private static boolean claimsInTransactions(Connection connection) throws SQLException {
        return !connection.getMetaData().getDatabaseProductName().equals("H2")
                || connection.getTransactionIsolation() == Connection.TRANSACTION_READ_COMMITTED;
    }

    private void pauseBeforeCommit() throws SQLException {
        SqlClaim claim = FENCES.claimWithToken(early, EARLY, "a");
        early.setAutoCommit(false);
        claim.write(early, append(1));
    }

    private static void takeSnapshot(Connection connection) throws SQLException {
        connection.setAutoCommit(false);
        number(connection, "SELECT balance FROM accounts WHERE id = 2");
    }

    /** The database may refuse the later holder's increment, as long as a new attempt then works. */
    private void assertNoUpdateLost(boolean committed) throws SQLException {
        late.setAutoCommit(true);
        if (!committed) {
            assertThat(tryIncrement(late, () -> FENCES.claimWithToken(late, LATE, "a")))
                    .isTrue();
        }
        assertThat(latest(late)).isEqualTo(2);
    }

    private static boolean tryIncrement(Connection connection, Claimant claimant) throws SQLException {
        boolean inTransaction = !connection.getAutoCommit();
        try {
            SqlClaim claim = claimant.claim();
            claim.write(connection, append(latest(connection) + 1));
            if (inTransaction) {
                connection.commit();
            }
            return true;
        } catch (StaleTokenException | IllegalStateException | SQLException refusal) {
            if (refusal instanceof SQLException e && !"40001".equals(e.getSQLState()) && e.getErrorCode() != 1020) {
                throw e;
            }
            if (inTransaction) {
                connection.rollback();
            }
            return false;
        }
    }

    private void race(Racer racer) throws Exception {
        List<Future<Boolean>> racers = new ArrayList<>();
        for (int i = 1; i <= RACERS; i++) {
            int number = i;
            racers.add(inBackground(() -> {
                racer.run(number, sessions.open());
                return true;
            }));
        }
        for (Future<Boolean> running : racers) {
            running.get();
        }
    }

    private interface Claimant {
        SqlClaim claim() throws SQLException;
    }

    private interface Racer {
        void run(int racer, Connection connection) throws Exception;
    }
}
