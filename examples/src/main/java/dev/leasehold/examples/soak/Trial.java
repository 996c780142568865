package dev.leasehold.examples.soak;

import dev.leasehold.examples.support.LocalDatabase;
import dev.leasehold.examples.support.WorkerSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** One run of updates under faults. The seed fixes the faults, their order and their victims, but not the timing. */
final class Trial {
    private static final Duration LEASE_TIME = Duration.ofMillis(300);
    private static final Duration LONGEST_ROUND = Duration.ofSeconds(90);
    private static final int MAX_ROUND_UPDATES = 200;
    private static final int MAX_EXTRA_ROUNDS = 20;

    private final Ledger ledger;
    private final Crew crew;
    private final Random random;
    private final Map<String, Integer> inflicted = new TreeMap<>();

    private Trial(Ledger ledger, Crew crew, Random random) {
        this.ledger = ledger;
        this.crew = crew;
        this.random = random;
    }

    record Result(long applied, long lost, long doubled, long refused, Map<String, Integer> faults) {}

    static Result run(String topology, boolean fenced, int updates, long seed)
            throws SQLException, InterruptedException {
        Random random = new Random(seed);
        try (Deployment deployment = Deployment.start(topology);
                LocalDatabase database = new LocalDatabase()) {
            Ledger ledger = Ledger.create(database.connection());
            WorkerSettings settings = new WorkerSettings(
                    deployment.redis().uri(), Deployment.KEY_PREFIX, LEASE_TIME, database.url(), fenced);
            Crew crew = new Crew(settings, random);
            Trial trial = new Trial(ledger, crew, random);
            try (crew) {
                trial.play(deployment.faults(), updates);
            }
            return new Result(ledger.applied(), ledger.lost(), ledger.doubled(), crew.refusals(), trial.inflicted);
        }
    }

    private void play(List<Fault> redisFaults, int updates) throws SQLException, InterruptedException {
        Fault freeze = new Fault("freeze", crew::freezeOne);
        List<Fault> deck = new ArrayList<>(redisFaults);
        deck.addAll(List.of(freeze, freeze, new Fault("kill", crew::killAndReplaceOne)));
        // Dealing from a deck makes every kind of fault happen, even in a short run.
        int roundUpdates = Math.max(1, Math.min(MAX_ROUND_UPDATES, updates / deck.size()));
        for (int round = 0, left = updates; left > 0; round++, left -= roundUpdates) {
            if (round % deck.size() == 0) {
                Collections.shuffle(deck, random);
            }
            playRound(Math.min(left, roundUpdates), deck.get(round % deck.size()));
        }
        // A short run can end before any stale holder has tried to write, and would then show nothing.
        for (int extra = 0; extra < MAX_EXTRA_ROUNDS && crew.refusals() == 0 && ledger.lost() <= 0; extra++) {
            playRound(MAX_ROUND_UPDATES, freeze);
        }
    }

    private void playRound(int updates, Fault fault) throws SQLException, InterruptedException {
        ledger.addUpdates(updates);
        awaitPending(updates - 1 - random.nextInt(updates / 2 + 1));
        fault.action().inflict(random);
        inflicted.merge(fault.name(), 1, Integer::sum);
        awaitPending(0);
    }

    private void awaitPending(int atMost) throws SQLException, InterruptedException {
        long start = System.nanoTime();
        while (ledger.pending() > Math.max(0, atMost)) {
            crew.requireAllAlive();
            if (System.nanoTime() - start > LONGEST_ROUND.toNanos()) {
                throw new IllegalStateException("The workers are stuck, after these faults: " + inflicted);
            }
            Thread.sleep(5);
        }
    }
}
