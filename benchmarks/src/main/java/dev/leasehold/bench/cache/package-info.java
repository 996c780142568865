/** The cache rows: B9 to B11, and other shapes of reading. */
@NullMarked
package dev.leasehold.bench.cache;

import org.jspecify.annotations.NullMarked;
