package dev.leasehold;

import org.jspecify.annotations.Nullable;

/** Redis could not answer, refused the request, or cannot yet tell whether the lock is free. */
public final class LockUnavailableException extends LeaseholdException {
    private static final long serialVersionUID = 1L;

    public LockUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
