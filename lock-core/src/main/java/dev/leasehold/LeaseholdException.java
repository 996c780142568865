package dev.leasehold;

import org.jspecify.annotations.Nullable;

/** The base of this library's exceptions. No message or cause contains a password. */
public abstract class LeaseholdException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    protected LeaseholdException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
