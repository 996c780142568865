/** The benchmark command. */
@NullMarked
package dev.leasehold.bench;

import org.jspecify.annotations.NullMarked;
