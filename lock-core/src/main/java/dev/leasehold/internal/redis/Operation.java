package dev.leasehold.internal.redis;

import dev.leasehold.internal.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What requests have in common. Queued requests of the same {@code Operation} instance travel as one command, whose
 * reply has one element for each.
 *
 * <p>A script gets the shared keys, then every request's first key, then every request's second key, and so on; and
 * its arguments likewise. If the command fails, each request runs again alone, so one bad key fails only its own.
 */
public final class Operation {
    private static final byte[] EVAL = Text.bytes("EVAL");
    private static final byte[] EVALSHA = Text.bytes("EVALSHA");
    private static final byte[] MGET = Text.bytes("MGET");
    private static final byte[] ZERO = Text.bytes(0);
    private static final byte[][] NONE = {};

    private final @Nullable Script script;
    private final int slot;
    private final boolean grants;
    private final byte[][] sharedKeys;
    private final byte[][] sharedArgs;

    private Operation(@Nullable Script script, int slot, boolean grants, byte[][] sharedKeys, byte[][] sharedArgs) {
        this.script = script;
        this.slot = slot;
        this.grants = grants;
        this.sharedKeys = sharedKeys;
        this.sharedArgs = sharedArgs;
    }

    public static Operation of(Script script, int slot) {
        return of(script, slot, NONE, NONE);
    }

    public static Operation of(Script script, int slot, byte[][] sharedKeys, byte[][] sharedArgs) {
        return new Operation(script, slot, false, sharedKeys, sharedArgs);
    }

    /** A script that can grant a lock. Before its other arguments it gets the milliseconds for which it must not. */
    public static Operation granting(Script script, int slot, byte[][] sharedKeys, byte[][] sharedArgs) {
        return new Operation(script, slot, true, sharedKeys, sharedArgs);
    }

    /** Reads one string key for each request, with no script. */
    public static Operation get(int slot) {
        return new Operation(null, slot, false, NONE, NONE);
    }

    public int slot() {
        return slot;
    }

    boolean grants() {
        return grants;
    }

    @Nullable
    Script script() {
        return script;
    }

    byte[][] command(List<Request> requests, boolean scriptIsLoaded, long quietMillis) {
        Request first = requests.get(0);
        int keys = sharedKeys.length + first.keys.length * requests.size();
        int args = (grants ? 1 : 0) + sharedArgs.length + first.args.length * requests.size();
        byte[][] words = new byte[(script == null ? 1 : 3) + keys + args][];
        int next = 0;
        if (script == null) {
            words[next++] = MGET;
        } else {
            words[next++] = scriptIsLoaded ? EVALSHA : EVAL;
            words[next++] = scriptIsLoaded ? script.sha() : script.source();
            words[next++] = Text.bytes(keys);
        }
        for (byte[] key : sharedKeys) {
            words[next++] = key;
        }
        for (int column = 0; column < first.keys.length; column++) {
            for (Request request : requests) {
                words[next++] = request.keys[column];
            }
        }
        if (grants) {
            words[next++] = quietMillis == 0 ? ZERO : Text.bytes(quietMillis);
        }
        for (byte[] arg : sharedArgs) {
            words[next++] = arg;
        }
        for (int column = 0; column < first.args.length; column++) {
            for (Request request : requests) {
                words[next++] = request.args[column];
            }
        }
        return words;
    }
}
