package dev.leasehold.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Runs a bean's method under a lock. {@link CurrentLease} gives the method its lease.
 *
 * <p>The lock is taken before the method's transaction begins. It is released when the method has returned, the future
 * that it returned has completed, and the transaction that was open at the call has ended. A transaction that would
 * commit after the lease was lost is rolled back, and the loss is thrown as {@link dev.leasehold.LeaseLostException}.
 * A nested call for the same name, or another in the same transaction, shares the lease.
 *
 * <p>As with {@code @Transactional}, a call from within the same object bypasses the annotation. Durations are written
 * as in Spring Boot's properties, such as {@code 500ms}, and all text may hold <code>${...}</code> placeholders.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface DistributedLock {
    /** The same as {@link #key}. */
    @AliasFor("key")
    String value() default "";

    /**
     * The lock's name: an expression over the arguments, {@code "'order:' + #id"}; a template,
     * <code>"order:#{#id}"</code>; or a plain name, {@code "nightly-report"}. No part of it may come out null.
     */
    @AliasFor("value")
    String key() default "";

    /** How long to wait for the lock. The default is 5 s, or no time with {@link WhenBusy#SKIP}. */
    String waitFor() default "";

    /** What happens if someone still holds the lock after the wait. If Redis cannot answer, the call always fails. */
    WhenBusy whenBusy() default WhenBusy.THROW;

    /** How long the lock outlives a crashed holder. It is renewed meanwhile. The default is the client's. */
    String leaseTime() default "";

    /** Ends the lease once it has been held this long. The default is the client's. */
    String maxHold() default "";

    /** The result of a call that did not get the lock. */
    enum WhenBusy {
        /** Fails with {@link dev.leasehold.LockTimeoutException}. */
        THROW,
        /** Returns false, an empty optional or else null; or a future of that. */
        SKIP
    }
}
