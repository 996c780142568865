package dev.leasehold.internal.coordination;

/** The check on counts that users give. */
public final class Ranges {
    private Ranges() {}

    public static int within(String what, int count, int most) {
        if (count < 1 || count > most) {
            throw new IllegalArgumentException(what + " must be from 1 to " + most + ", but is " + count);
        }
        return count;
    }
}
