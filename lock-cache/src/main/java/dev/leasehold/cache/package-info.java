/** A cache on Redis that loads each missing key once across all processes. Start at {@link GuardedCache}. */
@NullMarked
package dev.leasehold.cache;

import org.jspecify.annotations.NullMarked;
