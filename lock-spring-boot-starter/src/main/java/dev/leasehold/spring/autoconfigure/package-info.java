/** The beans that the starter adds, and their settings. */
@NullMarked
package dev.leasehold.spring.autoconfigure;

import org.jspecify.annotations.NullMarked;
