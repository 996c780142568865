/** The rows that time each coordination primitive beside its counterpart. */
@NullMarked
package dev.leasehold.bench.primitives;

import org.jspecify.annotations.NullMarked;
