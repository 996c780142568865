/** How one client behaves with very many leases or waiters, and with none. */
@NullMarked
package dev.leasehold.bench.scale;

import org.jspecify.annotations.NullMarked;
