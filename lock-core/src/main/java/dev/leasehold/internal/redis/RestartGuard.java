package dev.leasehold.internal.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.runtime.Loop;
import java.util.Arrays;

/**
 * Keeps a server that replaced another from granting until the old one's leases have run out.
 *
 * <p>A new process means new connections, so each connection opens with {@code greet.lua}, which weighs the server's
 * marker key against this client's memory. The greeting also rides along with requests a few times per lease, to keep
 * the marker current and to hear what other clients have told it.
 */
public final class RestartGuard {
    private static final Script GREET = Script.load("greet");
    private static final long LONGEST_GREETING_PERIOD = MILLISECONDS.toNanos(2500);

    private final Loop loop;
    private final long defaultLeaseMillis;
    private byte[] run = {};
    private byte[] promotion = {};
    private long knownSince;
    private long longestOnServerMillis;
    private long longestOwnMillis;
    private long longestOwnUntil;
    private long announcedMillis;
    private long greetingDueAt;
    private long lastHeardAt;
    private long quietUntil;

    public RestartGuard(Loop loop, long defaultLeaseMillis) {
        this.loop = loop;
        this.defaultLeaseMillis = defaultLeaseMillis;
    }

    String run() {
        return Text.string(run);
    }

    /** For how much longer the server must grant nothing. */
    long quietMillis(long now) {
        return now >= quietUntil ? 0 : NANOSECONDS.toMillis(quietUntil - now) + 1;
    }

    void noteLease(long millis, long now) {
        if (millis > defaultLeaseMillis) {
            longestOwnMillis = Math.max(millis, longestOwn(now));
            longestOwnUntil = Math.max(longestOwnUntil, now + MILLISECONDS.toNanos(millis));
        }
    }

    boolean isGreetingDue(long now) {
        return now >= greetingDueAt || longestOwn(now) > announcedMillis;
    }

    /** Always sends the source: a greeting must not fail for a missing script, and it is rare. */
    byte[][] greeting(byte[] markerKey, boolean newConnection, long now) {
        announcedMillis = longestOwn(now);
        greetingDueAt = now + Math.min(MILLISECONDS.toNanos(defaultLeaseMillis) / 2, LONGEST_GREETING_PERIOD);
        return new byte[][] {
            Text.bytes("EVAL"),
            GREET.source(),
            Text.bytes(1),
            markerKey,
            run,
            promotion,
            Text.bytes(NANOSECONDS.toMillis(now - knownSince)),
            Text.bytes(announcedMillis),
            Text.bytes(longestOnServerMillis),
            Text.bytes(newConnection ? 1 : 0),
            Text.bytes("?" + Long.toHexString(loop.environment().randomLong()))
        };
    }

    void onGreeted(Reply reply) {
        long now = loop.now();
        boolean sameServer = Arrays.equals(run, reply.bytes(0)) && Arrays.equals(promotion, reply.bytes(1));
        long until = reply.number(2) == 0 ? 0 : now + MILLISECONDS.toNanos(reply.number(2));
        // Replies on different connections can cross, so only one that is surely the latest may shorten the wait.
        quietUntil = sameServer && reply.asOf() >= lastHeardAt ? until : Math.max(quietUntil, until);
        knownSince = sameServer ? knownSince : now;
        lastHeardAt = now;
        run = reply.bytes(0);
        promotion = reply.bytes(1);
        longestOnServerMillis = reply.number(3);
    }

    private long longestOwn(long now) {
        return now < longestOwnUntil ? longestOwnMillis : defaultLeaseMillis;
    }
}
