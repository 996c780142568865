package dev.leasehold.internal.continuity;

import dev.leasehold.internal.Settings;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/**
 * The slots of one Cluster primary in which it knows of every lease. A slot that arrives may come from a primary that had
 * lost some, and their holders may never have checked in here. So it is covered only after one {@code leaseTime}, or
 * after a round in which exactly the members of all the other primaries took part. Whoever shows that tells the gate.
 *
 * <p>That holds for one list of members. When the gate's own slot moves away, a newcomer may begin another list, without
 * the holders. All slots then need new proof.
 */
final class SlotCoverage {
    private final Settings settings;
    private final LongFunction<Optional<List<CheckIn>>> othersSince;
    private final BitSet covered = new BitSet();
    private final List<Arrival> arrivals = new ArrayList<>();
    private String lineage = "";
    private long catchUpTime;

    /** {@code afterRound} is the last round that may have begun before the slots were here. */
    private record Arrival(BitSet slots, long noticedAt, long afterRound) {}

    /** {@code othersSince} gives the other primaries' answers to check-ins from after a time, if all have given one. */
    SlotCoverage(Settings settings, LongFunction<Optional<List<CheckIn>>> othersSince) {
        this.settings = settings;
        this.othersSince = othersSince;
    }

    boolean covers(int slot) {
        return covered.get(slot);
    }

    boolean isProving() {
        return !arrivals.isEmpty();
    }

    /** Bounds the tokens that the other primaries gave before the last slot was covered. Their clocks may be ahead. */
    long catchUpTime() {
        return catchUpTime;
    }

    /** Starts to prove this slot, and with it all others of {@code served} that need it. */
    void want(int slot, BitSet served, CheckIn state, long now) {
        BitSet slots = (BitSet) served.clone();
        slots.andNot(covered);
        arrivals.forEach(arrival -> slots.andNot(arrival.slots));
        if (slots.get(slot)) {
            arrivals.add(new Arrival(slots, now, state.lastRound()));
        }
    }

    /** Returns whether slots may have gained or lost their cover. */
    boolean update(CheckIn answer, BitSet served, long now) {
        boolean isAnotherList = !answer.lineage().isEmpty() && !answer.lineage().equals(lineage);
        if (isAnotherList) {
            lineage = answer.lineage();
            covered.clear();
            arrivals.clear();
        }
        int before = covered.cardinality();
        covered.or(SlotRanges.parse(answer.coveredSlots()));
        for (Arrival arrival : arrivals) {
            if (hasWaitedOut(arrival, answer, now) || isProved(arrival, answer)) {
                covered.or(arrival.slots);
                othersSince
                        .apply(arrival.noticedAt)
                        .orElse(List.of())
                        .forEach(
                                other -> catchUpTime = Math.max(catchUpTime, answer.catchUpTimeOf(other.tokenBound())));
            }
        }
        keepOnly(served);
        if (covered.isEmpty() && answer.isOpen()) {
            // A new gate: better now than when another shard or a client is down.
            want(served.nextSetBit(0), served, answer, now);
        }
        return isAnotherList || covered.cardinality() > before;
    }

    /** A slot that has left must be covered again if it comes back. */
    void keepOnly(BitSet served) {
        covered.and(served);
        for (Arrival arrival : arrivals) {
            arrival.slots.and(served);
            arrival.slots.andNot(covered);
        }
        arrivals.removeIf(arrival -> arrival.slots.isEmpty());
    }

    /** Whether a round that began now could cover more slots. */
    boolean wantsRound(CheckIn state) {
        return state.round() == 0 && arrivals.stream().anyMatch(arrival -> othersHave(state.sumOfIds(), arrival));
    }

    void describe(Arguments arguments, CheckIn state) {
        String ranges = SlotRanges.format(covered);
        arguments.flag("proving", isProving());
        if (!lineage.isEmpty()) {
            arguments.put("lineage", lineage);
        }
        if (!ranges.equals(state.coveredSlots())) {
            arguments
                    .put("wasCovered", state.coveredSlots())
                    .put("covered", ranges)
                    .put("catchUp", catchUpTime);
        }
    }

    private boolean hasWaitedOut(Arrival arrival, CheckIn answer, long now) {
        long longest = answer.longestLeaseMillis() * 1_000_000;
        return now - arrival.noticedAt >= longest + settings.driftAllowanceNanos(longest);
    }

    private boolean isProved(Arrival arrival, CheckIn answer) {
        BitSet leftOut = (BitSet) arrival.slots.clone();
        leftOut.andNot(SlotRanges.parse(answer.settledSlots()));
        return answer.settledRound() > arrival.afterRound
                && leftOut.isEmpty()
                && othersHave(answer.settledSum(), arrival);
    }

    private boolean othersHave(long sumOfIds, Arrival arrival) {
        return othersSince
                .apply(arrival.noticedAt)
                .filter(others ->
                        others.stream().allMatch(other -> other.version() != 0 && other.sumOfIds() == sumOfIds))
                .isPresent();
    }
}
