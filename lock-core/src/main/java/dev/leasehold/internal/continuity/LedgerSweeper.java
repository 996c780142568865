package dev.leasehold.internal.continuity;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.transport.Transport;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.Script;
import dev.leasehold.spi.support.Text;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Clears expired records out of the ledgers of the slots that this client has used. Records have no expiry in Redis. */
final class LedgerSweeper {
    private static final Script SWEEP = Script.load("tokens", "sweep");
    private static final long PERIOD_NANOS = SECONDS.toNanos(5);
    private static final int SLOTS_PER_TURN = 32;
    private static final String START = "0";

    private final Loop loop;
    private final Transport transport;
    private final BitSet used = new BitSet();
    private final BitSet unswept = new BitSet();
    private final Map<Integer, String> cursors = new HashMap<>();
    private Loop.@Nullable Timer timer;
    private int nextSlot;
    private boolean stopped;

    LedgerSweeper(Loop loop, Transport transport) {
        this.loop = loop;
        this.transport = transport;
    }

    void noteUse(int slot) {
        used.set(slot);
        unswept.set(slot);
        if (timer == null && !stopped) {
            timer = loop.in(PERIOD_NANOS, this::takeTurn);
        }
    }

    /** Older data can bring back records that were removed. */
    void noteReplaced(IntPredicate slots) {
        if (transport.keys().slotCount() == 1) {
            noteUse(0);
        } else {
            used.stream().filter(slots).forEach(this::noteUse);
        }
    }

    void stop() {
        stopped = true;
        loop.cancel(timer);
    }

    private void takeTurn() {
        timer = unswept.cardinality() > SLOTS_PER_TURN ? loop.in(PERIOD_NANOS, this::takeTurn) : null;
        for (int i = 0; i < SLOTS_PER_TURN && !unswept.isEmpty(); i++) {
            int slot = unswept.nextSetBit(nextSlot) >= 0 ? unswept.nextSetBit(nextSlot) : unswept.nextSetBit(0);
            unswept.clear(slot);
            nextSlot = slot + 1;
            sweep(slot);
        }
    }

    private void sweep(int slot) {
        byte[][] ledger = {transport.keys().ledger(slot)};
        byte[][] cursor = {Text.bytes(cursors.getOrDefault(slot, START))};
        Callback<Reply> callback = Callback.of(page -> onPage(slot, page), failure -> noteUse(slot));
        transport.send(new Request(Operation.of(SWEEP, slot), ledger, cursor, callback));
    }

    private void onPage(int slot, Reply page) {
        String cursor = Text.string(page.bytes(0));
        long seen = page.number(1);
        long removed = page.number(2);
        boolean atEnd = cursor.equals(START);
        boolean wasWhole = (atEnd ? cursors.remove(slot) : cursors.put(slot, cursor)) == null && atEnd;
        if (!atEnd && removed * 4 >= seen && !stopped) {
            sweep(slot);
        } else if (!wasWhole || removed < seen) {
            noteUse(slot);
        }
    }
}
