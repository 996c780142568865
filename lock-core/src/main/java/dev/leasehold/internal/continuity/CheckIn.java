package dev.leasehold.internal.continuity;

import dev.leasehold.spi.Reply;
import dev.leasehold.spi.support.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The answer of {@code check-in.lua}. */
final class CheckIn {
    private final Map<String, Object> fields = new HashMap<>();

    CheckIn(Reply reply) {
        List<?> pairs = reply.list();
        for (int i = 0; i < pairs.size(); i += 2) {
            fields.put(Text.string(pairs.get(i)), pairs.get(i + 1));
        }
    }

    /** The server's replication id, or "?" if it shows none. */
    String term() {
        return text("term");
    }

    /** The term that the server had when it last replaced another. A new replica changes the term, but not this. */
    String era() {
        return text("era");
    }

    /** Identifies the process. */
    String run() {
        return text("run");
    }

    /** How often the process was told to be a primary. */
    long promotions() {
        return number("promotions");
    }

    boolean isOpen() {
        return text("closed").isEmpty();
    }

    /** Whether it is closed only because nothing shows that it did not replace another server. */
    boolean isUnproven() {
        return text("closed").equals("unproven");
    }

    /** Its {@code maxmemory-policy}, or {@code noeviction} if it has no limit. */
    String evictionPolicy() {
        return text("policy");
    }

    /** Whether a slot's missing ledger may have been evicted, though the policy may have changed since. */
    boolean hadAllKeysPolicy() {
        return number("allKeys") == 1;
    }

    int replicas() {
        return (int) number("replicas");
    }

    /** No token that it has given is higher than this. */
    long tokenBound() {
        return number("tokenBound");
    }

    /** When its clock will have passed the tokens of earlier servers, as {@code tokens.lua} describes. */
    long catchUpTime() {
        return number("catchUp");
    }

    /** The same, for a token that another server gave. */
    long catchUpTimeOf(long token) {
        return 2 * token - number("clock");
    }

    /** The longest {@code leaseTime} among its clients. */
    long longestLeaseMillis() {
        return number("longest");
    }

    /** Whether this client may count on a full lease. */
    boolean isConfirmed() {
        return number("confirmed") == 1;
    }

    /** Whether a newcomer waits for this client to show that it has heard of it. */
    boolean wantsAnother() {
        return number("again") == 1;
    }

    /** The version of the list of members; 0 while the list is being rebuilt. */
    long version() {
        return number("version");
    }

    long memberCount() {
        return number("count");
    }

    long sumOfIds() {
        return number("sum");
    }

    /** Empty if the client's copy has this version already. */
    Optional<String> memberNames() {
        return fields.containsKey("names") ? Optional.of(text("names")) : Optional.empty();
    }

    /** The slots in which it knows of every lease. */
    String coveredSlots() {
        return text("covered");
    }

    /** The terms of other processes behind its address that know of every lease. Given only to a client that doubts one. */
    String provenTerms() {
        return text("proven");
    }

    /** The last round that has ended. */
    long settledRound() {
        return number("settled");
    }

    /** The slots of that round, if every member reported. Given only to a client that is proving slots. */
    String settledSlots() {
        return text("settledSlots");
    }

    /** The sum of those members' ids. */
    long settledSum() {
        return number("settledSum");
    }

    /** The last round that has begun. */
    long lastRound() {
        return Math.max(round(), settledRound());
    }

    /** The round that is running, or 0. The remaining methods are about that round. */
    long round() {
        return number("round");
    }

    String roundSlots() {
        return text("roundSlots");
    }

    long endsAfterMillis() {
        return number("endsAfter");
    }

    long endsWithinMillis() {
        return number("endsWithin");
    }

    /** Names the list of members, which keeps that name when it is rebuilt from their copies. Empty until that is known. */
    String lineage() {
        return text("lineage");
    }

    /** How many members it expects in all. */
    long expected() {
        return number("expected");
    }

    /** Says whom it waits for. */
    String awaited() {
        String names = text("missingNames");
        if (number("missing") > 0) {
            return number("missing") + " of " + expected() + " clients to reclaim their leases"
                    + (names.isEmpty() ? "" : " (" + Text.quote(names) + ")");
        }
        return expected() > 0
                ? "any client that had only just connected"
                : "the leases of any earlier server to run out";
    }

    private String text(String name) {
        Object value = fields.get(name);
        return value == null ? "" : Text.string(value);
    }

    private long number(String name) {
        return (Long) fields.getOrDefault(name, 0L);
    }
}
