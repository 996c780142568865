/** The same leases over a quorum of independent Redis servers. Start at {@link dev.leasehold.redlock.Redlock}. */
@NullMarked
package dev.leasehold.redlock;

import org.jspecify.annotations.NullMarked;
