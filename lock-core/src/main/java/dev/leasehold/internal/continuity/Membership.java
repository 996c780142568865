package dev.leasehold.internal.continuity;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.internal.Settings;
import dev.leasehold.spi.support.Limits;
import org.jspecify.annotations.Nullable;

/** This client's place on one primary's list of members, and its copy of that list. {@code members.lua} has the rules. */
final class Membership {
    /**
     * The most that a client may count on while other members might not know of it. A server never opens sooner than
     * this, so {@code rounds.lua} has the same number.
     */
    static final long SHORT_LEASE_MILLIS = 1000;

    /** Several check-ins fit in this, however short the lease time is. */
    private static final long LEAST_TRUST_MILLIS = 2000;

    /** With the second for which a server then stays closed, this leaves it open within two. */
    private static final long LONGEST_PERIOD_MILLIS = 850;

    private final Settings settings;
    private final ServerRole role;
    private final long leaseMillis;
    private final long trustMillis;
    private long listedUntil = Long.MIN_VALUE;
    private boolean confirmed;
    private @Nullable Copy copy;

    /**
     * @param goodUntil the loop time until which no newcomer can have been confirmed behind this client's back
     * @param sentAt the loop time at which the request that fetched it was sent
     */
    private record Copy(CheckIn list, String names, long goodUntil, long sentAt) {}

    Membership(Settings settings, ServerRole role) {
        this.settings = settings;
        this.role = role;
        leaseMillis = settings.leaseTime().toMillis();
        trustMillis = role == ServerRole.IN_PROCESS
                ? Limits.FOREVER.toMillis()
                : Math.max(leaseMillis / 2, LEAST_TRUST_MILLIS);
    }

    void update(CheckIn answer, long sentAt, long asOf) {
        listedUntil = settings.validUntil(asOf, trustMillis);
        confirmed = answer.isConfirmed();
        if (answer.version() != 0) {
            String names = answer.memberNames().orElse(copy == null ? "" : copy.names);
            copy = new Copy(answer, names, settings.validUntil(asOf, leaseMillis), sentAt);
        } else if (copy != null
                && !answer.lineage().isEmpty()
                && !answer.lineage().equals(copy.list.lineage())) {
            // It would pass for a copy of the list that this client is now on.
            copy = null;
        }
    }

    void takeCopyOf(Membership other) {
        copy = other.copy;
    }

    /** Whether the server will keep this client on its list for as long as a lease from this moment can last. */
    boolean isListedAt(long time) {
        return time < listedUntil;
    }

    boolean isLimitedToShortLeases() {
        return !confirmed && role.opensEarly() && leaseMillis > SHORT_LEASE_MILLIS;
    }

    /** For how long a grant or renewal of this moment may be counted on. */
    long validMillisAt(long time) {
        return isListedAt(time) && !isLimitedToShortLeases() ? leaseMillis : Math.min(leaseMillis, SHORT_LEASE_MILLIS);
    }

    /** Bounds the tokens that the last open server can have given to anyone, since they follow its clock. */
    long tokenBound(long now) {
        if (copy == null || now >= copy.goodUntil) {
            return 0;
        }
        long elapsed = now - copy.sentAt;
        return copy.list.tokenBound() + (elapsed + settings.driftAllowanceNanos(elapsed)) / 1000;
    }

    void describe(Arguments arguments, long now) {
        arguments.put("leaseTime", leaseMillis).put("trustedFor", trustMillis);
        if (copy != null && now < copy.goodUntil) {
            arguments
                    .put("version", copy.list.version())
                    .put("count", copy.list.memberCount())
                    .put("sum", copy.list.sumOfIds())
                    .put("names", copy.names)
                    .flag("confirmed", copy.list.isConfirmed() && role.opensEarly());
        }
    }

    /** Behind a proxy that hides failovers, this is also how soon an idle client notices one. */
    long checkInPeriodNanos() {
        long millis = trustMillis / 4;
        return MILLISECONDS.toNanos(role == ServerRole.IN_PROCESS ? millis : Math.min(millis, LONGEST_PERIOD_MILLIS));
    }
}
