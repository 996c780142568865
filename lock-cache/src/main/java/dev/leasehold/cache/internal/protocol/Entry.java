package dev.leasehold.cache.internal.protocol;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.lock.Owner;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** What one key holds in Redis: a value, a rebuild lease or both. {@code cache-entry.lua} has the format. */
final class Entry {
    private static final byte[] MARKER = Text.bytes("LH1 ");
    private static final int GENERATION = 0;
    private static final int STAMP = 1;
    private static final int FRESH_UNTIL = 2;
    private static final int LEASE_STAMP = 4;
    private static final int LEASE_UNTIL = 5;
    private static final int NUMBERS = 7;

    private final byte[] raw;
    private final long[] numbers;
    private final int ownerStart;
    private final int ownerEnd;

    private Entry(byte[] raw, long[] numbers, int ownerStart, int ownerEnd) {
        this.raw = raw;
        this.numbers = numbers;
        this.ownerStart = ownerStart;
        this.ownerEnd = ownerEnd;
    }

    /** Returns null for anything that is not in this version of the format. */
    static @Nullable Entry parse(byte[] raw) {
        int at = MARKER.length;
        if (raw.length < at + 2 || !Arrays.equals(raw, 0, at, MARKER, 0, at) || raw[at + 1] != ' ') {
            return null;
        }
        at += 2;
        long[] numbers = new long[NUMBERS];
        for (int i = 0; i < NUMBERS; i++) {
            for (; at < raw.length && raw[at] >= '0' && raw[at] <= '9'; at++) {
                numbers[i] = numbers[i] * 10 + (raw[at] - '0');
            }
            if (at == raw.length || raw[at++] != ' ') {
                return null;
            }
        }
        for (int end = at; end < raw.length; end++) {
            if (raw[end] == '\n') {
                return new Entry(raw, numbers, at, end);
            }
        }
        return null;
    }

    boolean hasValue(long generation) {
        return (isAbsence() || raw[MARKER.length] == 'V') && numbers[GENERATION] >= generation;
    }

    boolean isAbsence() {
        return raw[MARKER.length] == 'A';
    }

    long stamp() {
        return numbers[STAMP];
    }

    long freshUntilMicros() {
        return numbers[FRESH_UNTIL];
    }

    long leaseUntilMicros() {
        return numbers[LEASE_UNTIL];
    }

    @Nullable
    LeaseId lease() {
        return ownerStart == ownerEnd
                ? null
                : new LeaseId(new Owner(Arrays.copyOfRange(raw, ownerStart, ownerEnd)), numbers[LEASE_STAMP]);
    }

    Found found(Found.Source source, long freshUntil, boolean refreshDue) {
        return new Found(source, isAbsence() ? null : raw, ownerEnd + 1, stamp(), freshUntil, refreshDue);
    }

    /** Names one grant of a rebuild lease. A late copy of its request has the same owner, but gets another stamp. */
    record LeaseId(Owner owner, long stamp) {}
}
