package dev.leasehold.spi;

import org.jspecify.annotations.Nullable;

/**
 * What requests have in common. Queued requests of the same {@code Operation} instance travel as one command, whose
 * reply has one element for each, or is one number for all.
 *
 * <p>A script gets the shared keys and then the requests' keys, and its arguments likewise. If the command fails, each
 * request runs again alone, so one bad key fails only its own.
 */
public final class Operation {
    private static final byte[][] NONE = {};

    private enum Layout {
        /** Every request's first word, then every request's second word, and so on. */
        COLUMNS,
        /** One request's words after another's. */
        ROWS,
        /** As rows, with an element of the reply for each key. */
        PER_KEY
    }

    private final @Nullable Script script;
    private final int slot;
    private final boolean grants;
    private final Layout layout;
    private final byte[][] sharedKeys;
    private final byte[][] sharedArgs;

    private Operation(
            @Nullable Script script,
            int slot,
            boolean grants,
            Layout layout,
            byte[][] sharedKeys,
            byte[][] sharedArgs) {
        this.script = script;
        this.slot = slot;
        this.grants = grants;
        this.layout = layout;
        this.sharedKeys = sharedKeys;
        this.sharedArgs = sharedArgs;
    }

    public static Operation of(Script script, int slot) {
        return of(script, slot, NONE, NONE);
    }

    /** Its requests all have the same number of keys and of arguments, which the script gets in columns. */
    public static Operation of(Script script, int slot, byte[][] sharedKeys, byte[][] sharedArgs) {
        return new Operation(script, slot, false, Layout.COLUMNS, sharedKeys, sharedArgs);
    }

    /** A script that uses {@link Lua#LEDGER}. It gets the slot's ledger after its other keys, and a pass before its arguments. */
    public static Operation granting(Script script, int slot, byte[][] sharedKeys, byte[][] sharedArgs) {
        return new Operation(script, slot, true, Layout.COLUMNS, sharedKeys, sharedArgs);
    }

    /** A script that does the same to each key. A request has any number of keys, and gets a list of their results. */
    public static Operation perKey(Script script, int slot, byte[][] sharedKeys, byte[][] sharedArgs) {
        return new Operation(script, slot, false, Layout.PER_KEY, sharedKeys, sharedArgs);
    }

    /** As {@link #perKey}, reading strings with no script. */
    public static Operation get(int slot) {
        return new Operation(null, slot, false, Layout.PER_KEY, NONE, NONE);
    }

    /** Returns this operation for requests that differ in length. The script gets one's arguments after another's. */
    public Operation inRows() {
        return new Operation(script, slot, grants, Layout.ROWS, sharedKeys, sharedArgs);
    }

    public int slot() {
        return slot;
    }

    /** Whether it was made by {@link #granting}, and so takes a pass. A release or an inspection does too. */
    public boolean grants() {
        return grants;
    }

    public boolean isPerKey() {
        return layout == Layout.PER_KEY;
    }

    /** Null for {@link #get}. */
    public @Nullable Script script() {
        return script;
    }

    public boolean isInColumns() {
        return layout == Layout.COLUMNS;
    }

    public byte[][] sharedKeys() {
        return sharedKeys;
    }

    public byte[][] sharedArgs() {
        return sharedArgs;
    }
}
