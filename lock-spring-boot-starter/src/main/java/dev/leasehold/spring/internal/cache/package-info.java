/** Not API: Spring's cache abstraction over a guarded cache. */
@NullMarked
package dev.leasehold.spring.internal.cache;

import org.jspecify.annotations.NullMarked;
