package dev.leasehold.cache.internal;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.coordination.Delivery;
import dev.leasehold.internal.coordination.Puller;
import dev.leasehold.internal.runtime.Loop;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes claimed batches to the database, on a callback thread. It halves a batch that fails, to find a bad row. */
public final class Flusher<V> {
    private static final Logger LOG = LoggerFactory.getLogger(Flusher.class);
    private static final Duration FIRST_RETRY = Duration.ofMillis(200);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(5);

    /** After a batch in which nothing could be written, so that a long backlog does not hammer a database that is down. */
    private static final long OUTAGE_PAUSE_MILLIS = 200;

    private final Loop loop;
    private final String label;
    private final Changes<V> changes;
    private final Sink<V> sink;
    private final Consumer<Collection<String>> invalidate;

    /** The user's writer. */
    @FunctionalInterface
    public interface Sink<V> {
        void write(Map<String, Optional<V>> changes, long token) throws Exception;
    }

    public Flusher(Loop loop, String label, Changes<V> changes, Sink<V> sink, Consumer<Collection<String>> invalidate) {
        this.loop = loop;
        this.label = label;
        this.changes = changes;
        this.sink = sink;
        this.invalidate = invalidate;
    }

    /** There is no limit on attempts: an accepted write is never given up. */
    public static Puller.Policy policy(int batchSize, Duration interval) {
        return new Puller.Policy(batchSize, true, Integer.MAX_VALUE, FIRST_RETRY, LONGEST_RETRY, interval);
    }

    public void flush(List<Delivery> batch) {
        List<Delivery> begun =
                loop.call(() -> batch.stream().filter(Delivery::begin).toList());
        Round round = new Round(begun);
        Optional<Throwable> error =
                begun.isEmpty() ? Optional.empty() : batch.get(0).errand().run(round::run);
        Set<Delivery> tried = Set.copyOf(begun);
        loop.run(() -> {
            for (Delivery delivery : batch) {
                if (error.isEmpty() && round.written.contains(delivery)) {
                    delivery.acknowledge();
                } else if (tried.contains(delivery)) {
                    delivery.fail("");
                } else {
                    delivery.giveBack();
                }
            }
        });
        if (error.isPresent()) {
            LOG.warn("A batch of the {} will be written again", label, error.get());
        } else if (round.failure != null) {
            int failed = begun.size() - round.written.size();
            LOG.warn(
                    "{} writes of the {} will be retried, among them {}",
                    failed,
                    label,
                    Text.quote(round.failedKey),
                    round.failure);
        }
    }

    private final class Round {
        final Set<Delivery> written = new HashSet<>();
        String failedKey = "";

        @Nullable
        Exception failure;

        private final List<Delivery> deliveries;
        private final int patience;
        private int failuresInARow;

        Round(List<Delivery> begun) {
            deliveries = new ArrayList<>(begun);
            // Enough to halve down to one row and try the one beside it. More failures than that suggest an outage.
            patience = Integer.SIZE - Integer.numberOfLeadingZeros(begun.size()) + 2;
        }

        void run() throws InterruptedException {
            if (deliveries.stream().anyMatch(delivery -> delivery.attempt() > 1)) {
                // The same bad rows must not use up the patience before the same good ones each time.
                Collections.shuffle(deliveries);
                deliveries.sort(Comparator.comparingInt(Delivery::attempt));
            }
            write(deliveries);
            if (written.isEmpty()) {
                Thread.sleep(OUTAGE_PAUSE_MILLIS);
            } else {
                // A reader may have cached the old row, or a writer died before it could invalidate.
                invalidate.accept(written.stream().map(Delivery::id).toList());
            }
        }

        private void write(List<Delivery> part) throws InterruptedException {
            if (failuresInARow >= patience || !loop.call(() -> part.stream().allMatch(Delivery::isValid))) {
                return;
            }
            try {
                Map<String, Optional<V>> rows = new TreeMap<>();
                for (Delivery delivery : part) {
                    rows.put(delivery.id(), changes.decode(delivery.payload()));
                }
                sink.write(Collections.unmodifiableMap(rows), part.get(0).token());
                written.addAll(part);
                failuresInARow = 0;
            } catch (InterruptedException e) {
                throw e;
            } catch (Exception e) {
                failure = e;
                failedKey = part.get(0).id();
                failuresInARow++;
                if (part.size() > 1) {
                    write(part.subList(0, part.size() / 2));
                    write(part.subList(part.size() / 2, part.size()));
                }
            }
        }
    }
}
