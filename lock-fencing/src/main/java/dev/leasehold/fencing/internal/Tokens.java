package dev.leasehold.fencing.internal;

/** The range of fencing tokens. Zero stands for a resource that nobody has claimed. */
public final class Tokens {
    private static final long LIMIT = 1L << 53;

    private Tokens() {}

    /** A number above the range would shut out every real holder for good. */
    public static long check(long token) {
        if (token <= 0 || token >= LIMIT) {
            throw new IllegalArgumentException("token must be positive and below 2^53, but is " + token);
        }
        return token;
    }
}
