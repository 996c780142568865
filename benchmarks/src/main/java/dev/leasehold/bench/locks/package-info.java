/** The rows that time the mutex, and their subjects. */
@NullMarked
package dev.leasehold.bench.locks;

import org.jspecify.annotations.NullMarked;
