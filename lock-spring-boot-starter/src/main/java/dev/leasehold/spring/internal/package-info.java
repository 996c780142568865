/** Not API. */
@NullMarked
package dev.leasehold.spring.internal;

import org.jspecify.annotations.NullMarked;
