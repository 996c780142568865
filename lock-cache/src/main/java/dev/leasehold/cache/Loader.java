package dev.leasehold.cache;

import java.util.Optional;

/** Fetches one key's value from where it really lives. */
@FunctionalInterface
public interface Loader<V> {
    /** Returns the value, or empty if there is none. An exception is never cached. */
    Optional<V> load(String key) throws Exception;
}
