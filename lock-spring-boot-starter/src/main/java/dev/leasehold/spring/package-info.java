/** Locks in a Spring Boot application. Start at {@link dev.leasehold.spring.DistributedLock}. */
@NullMarked
package dev.leasehold.spring;

import org.jspecify.annotations.NullMarked;
