/** Not part of the API. */
@NullMarked
package dev.leasehold.fencing.internal;

import org.jspecify.annotations.NullMarked;
