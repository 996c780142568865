package dev.leasehold.fencing;

import dev.leasehold.LeaseholdException;

/** The row to claim does not exist, or was deleted after the claim. */
public final class MissingRowException extends LeaseholdException {
    private static final long serialVersionUID = 1L;

    MissingRowException(String row) {
        super(row + " does not exist", null);
    }
}
