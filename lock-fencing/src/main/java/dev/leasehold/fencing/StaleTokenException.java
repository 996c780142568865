package dev.leasehold.fencing;

import dev.leasehold.LeaseholdException;

/** A resource refused a claim or a write and is unchanged. To try again, acquire the lock, claim and read anew. */
public final class StaleTokenException extends LeaseholdException {
    private static final long serialVersionUID = 1L;

    private final long token;
    private final long currentToken;

    StaleTokenException(String resource, long token, long currentToken) {
        super(resource + " refused token " + token + ": " + explain(token, currentToken), null);
        this.token = token;
        this.currentToken = currentToken;
    }

    /** Returns the token that was refused. */
    public long token() {
        return token;
    }

    /** Returns the resource's token, or 0 if it has none. It is the lower one only if the claim was undone. */
    public long currentToken() {
        return currentToken;
    }

    private static String explain(long token, long currentToken) {
        return currentToken > token
                ? "a later holder has claimed it with token " + currentToken
                : "its claim is no longer recorded (rolled back, overwritten or expired)";
    }
}
