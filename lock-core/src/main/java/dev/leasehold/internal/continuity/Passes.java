package dev.leasehold.internal.continuity;

import dev.leasehold.internal.transport.Pass;
import dev.leasehold.spi.Keys;
import dev.leasehold.spi.support.Text;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns what one primary's check-ins have shown into a pass for each of its slots, as {@code ledger.lua} reads it.
 *
 * <p>A slot's refusal can raise a doubt: its ledger was evicted, or it is on an unknown
 * process behind the same address. A round that begins after that settles the doubt, so check-ins ask for one. {@link SlotCoverage}
 * has the slots that came from another primary.
 */
final class Passes {
    private final Keys keys;
    private final ServerRole role;
    private final Map<Integer, Pass> made = new HashMap<>();
    private final SlotCoverage coverage;

    // A service can show several shards as one node. Some slots then have another term than the gate's.
    private final Map<Integer, String> hiddenTerms = new HashMap<>();
    private final Map<String, Doubt> doubtedTerms = new TreeMap<>();
    private final Set<String> provenTerms = new HashSet<>();
    private String newlyProvenTerms = "";

    private final Map<Integer, Doubt> losses = new HashMap<>();
    private final Map<Integer, String> lossesMadeGood = new HashMap<>();
    private @Nullable CheckIn last;

    /**
     * Why a script did not run.
     *
     * @param loss the ledger's mark if its records were evicted, else empty
     */
    record Refusal(String term, String loss) {
        static Refusal parse(byte[] reply) {
            String[] parts = Text.string(reply).split(" ", 2);
            return new Refusal(parts[0], parts[1]);
        }
    }

    /** {@code afterRound} is the last round that may have begun before the refusal. */
    private record Doubt(String subject, long afterRound) {}

    Passes(Keys keys, ServerRole role, SlotCoverage coverage) {
        this.coverage = coverage;
        this.keys = keys;
        this.role = role;
    }

    /** Returns the same instance for as long as nothing changes. */
    Pass of(int slot) {
        return made.computeIfAbsent(slot, this::make);
    }

    @Nullable
    String hiddenTerm(int slot) {
        return hiddenTerms.get(slot);
    }

    /** Whether the refusal says nothing that a check-in would have to look into. */
    boolean explains(int slot, Refusal refusal) {
        return refusal.loss.isEmpty() && provenTerms.contains(refusal.term) && !refusal.term.equals(hiddenTerm(slot));
    }

    /** Only for a refusal that is {@linkplain #explains explained}, or older than the last check-in. */
    void note(int slot, Refusal refusal) {
        CheckIn state = last;
        if (state == null) {
            return;
        }
        boolean isHidden = !refusal.term.equals(state.term());
        String before = isHidden ? hiddenTerms.put(slot, refusal.term) : hiddenTerms.remove(slot);
        if (isHidden ? !refusal.term.equals(before) : before != null) {
            made.remove(slot);
        }
        if (isHidden && !provenTerms.contains(refusal.term)) {
            doubtedTerms.putIfAbsent(refusal.term, new Doubt(refusal.term, state.lastRound()));
        }
        Doubt known = losses.get(slot);
        boolean isNewLoss = !refusal.loss.isEmpty()
                && !refusal.loss.equals(lossesMadeGood.get(slot))
                && (known == null || !known.subject.equals(refusal.loss));
        if (isNewLoss) {
            losses.put(slot, new Doubt(refusal.loss, state.lastRound()));
        }
    }

    void describe(Arguments arguments) {
        if (last == null) {
            return;
        }
        coverage.describe(arguments, last);
        arguments.flag("doubtsTerms", !doubtedTerms.isEmpty());
        if (!newlyProvenTerms.isEmpty()) {
            arguments.put("proved", newlyProvenTerms);
        }
        long afterRound = Stream.concat(doubtedTerms.values().stream(), losses.values().stream())
                .mapToLong(Doubt::afterRound)
                .reduce(coverage.wantsRound(last) ? last.settledRound() : 0, Math::max);
        if (afterRound > 0) {
            arguments.put("wantsRoundAfter", afterRound);
        }
    }

    void update(CheckIn answer, BitSet slots, long now) {
        CheckIn before = last;
        last = answer;
        if (before != null && !before.term().equals(answer.term())) {
            // Another server numbers its rounds by another clock. A doubt that still holds will come up again.
            doubtedTerms.clear();
            losses.clear();
        }
        boolean coverChanged = coverage.update(answer, slots, now);

        List<String> proved = doubtedTerms.values().stream()
                .filter(doubt -> answer.settledRound() > doubt.afterRound
                        || answer.provenTerms().contains(doubt.subject))
                .map(Doubt::subject)
                .toList();
        proved.forEach(doubtedTerms::remove);
        provenTerms.addAll(proved);
        newlyProvenTerms = String.join(" ", proved);
        losses.forEach((slot, loss) -> {
            if (answer.settledRound() > loss.afterRound) {
                lossesMadeGood.put(slot, loss.subject);
                made.remove(slot);
            }
        });
        losses.values().removeIf(loss -> answer.settledRound() > loss.afterRound);
        if (!proved.isEmpty()
                || coverChanged
                || before == null
                || !essentials(before).equals(essentials(answer))) {
            made.clear();
        }
    }

    /** Forgets the other slots. */
    void keepOnly(BitSet slots) {
        coverage.keepOnly(slots);
        Stream.of(made, hiddenTerms, losses, lossesMadeGood)
                .forEach(bySlot -> bySlot.keySet().removeIf(slot -> !slots.get(slot)));
    }

    private Pass make(int slot) {
        byte[] ledger = keys.ledger(slot);
        if (last == null) {
            return new Pass(ledger, Text.bytes("n0- 0 "));
        }
        String hidden = hiddenTerms.get(slot);
        boolean open = last.isOpen() && coverage.covers(slot) && (hidden == null || provenTerms.contains(hidden));
        String mode = open ? "o" : role == ServerRole.VOTER ? "n" : "r";
        String evicts = last.hadAllKeysPolicy() ? "2" : last.evictionPolicy().equals("noeviction") ? "0" : "1";
        String term = hidden != null ? hidden : last.term();
        String text = mode + evicts + term + " " + Math.max(last.catchUpTime(), coverage.catchUpTime()) + " "
                + lossesMadeGood.getOrDefault(slot, "");
        return new Pass(ledger, Text.bytes(text));
    }

    private static String essentials(CheckIn answer) {
        return answer.term()
                + answer.isOpen()
                + answer.evictionPolicy()
                + answer.hadAllKeysPolicy()
                + answer.catchUpTime();
    }
}
