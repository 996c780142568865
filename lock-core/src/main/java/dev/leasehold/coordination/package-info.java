/** Coordination beyond the mutex. Each type is made from a {@link dev.leasehold.LockClient}, and is thread-safe. */
@NullMarked
package dev.leasehold.coordination;

import org.jspecify.annotations.NullMarked;
