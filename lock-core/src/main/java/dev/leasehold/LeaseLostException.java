package dev.leasehold;

import org.jspecify.annotations.Nullable;

/** The lease is no longer held, so work done under it may have overlapped with another holder's. */
public final class LeaseLostException extends LeaseholdException {
    private static final long serialVersionUID = 1L;

    private final @Nullable LossReason reason;

    public LeaseLostException(String message, @Nullable LossReason reason) {
        super(message, null);
        this.reason = reason;
    }

    /** Returns why the lease was lost, or null if it was used after its own close. */
    public @Nullable LossReason reason() {
        return reason;
    }
}
