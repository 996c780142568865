package dev.leasehold;

/** Someone else still held the lock when the wait ended. The message says who. */
public final class LockTimeoutException extends LeaseholdException {
    private static final long serialVersionUID = 1L;

    public LockTimeoutException(String message) {
        super(message, null);
    }
}
