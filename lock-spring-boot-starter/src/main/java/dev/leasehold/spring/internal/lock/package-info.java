/** Not API: the advice behind the annotation. */
@NullMarked
package dev.leasehold.spring.internal.lock;

import org.jspecify.annotations.NullMarked;
