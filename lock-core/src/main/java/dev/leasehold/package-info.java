/** Leases on Redis. Start at {@link dev.leasehold.LockClient}. */
@NullMarked
package dev.leasehold;

import org.jspecify.annotations.NullMarked;
