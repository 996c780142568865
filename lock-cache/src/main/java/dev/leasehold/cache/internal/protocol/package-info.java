/** The cache's protocol with Redis. It never blocks, and runs inside the client's loop. Not public API. */
@NullMarked
package dev.leasehold.cache.internal.protocol;

import org.jspecify.annotations.NullMarked;
