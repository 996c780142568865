/** Micrometer meters. The application supplies {@code micrometer-core}. */
@NullMarked
package dev.leasehold.metrics;

import org.jspecify.annotations.NullMarked;
