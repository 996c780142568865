package dev.leasehold.cache.internal.protocol;

/** What Redis says to a bid for a rebuild lease: the lease itself, or why there is no need for it. */
sealed interface Verdict permits RebuildLease, Verdict.Fresh, Verdict.Held {
    record Fresh(Entry entry) implements Verdict {}

    record Held(Entry.LeaseId id, long millisLeft) implements Verdict {}
}
