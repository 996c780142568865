/** The quorum protocol. Not part of the API. Start at {@link dev.leasehold.redlock.internal.QuorumStore}. */
@NullMarked
package dev.leasehold.redlock.internal;

import org.jspecify.annotations.NullMarked;
