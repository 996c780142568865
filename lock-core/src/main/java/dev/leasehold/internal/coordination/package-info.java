/** The protocols behind {@code dev.leasehold.coordination}. Not API. */
@NullMarked
package dev.leasehold.internal.coordination;

import org.jspecify.annotations.NullMarked;
