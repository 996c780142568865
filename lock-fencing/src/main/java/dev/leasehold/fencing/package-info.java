/**
 * The resource's side of a lock: data that refuses a holder whose lease has passed to another.
 *
 * <p>Every fence works in the same order: claim with the lease, read, then write through the claim. A later holder's
 * claim cancels an earlier one, so nothing that was read can change before the write without the write being refused.
 * Guard each resource with one lock name, because tokens are ordered only within a name.
 */
@NullMarked
package dev.leasehold.fencing;

import org.jspecify.annotations.NullMarked;
