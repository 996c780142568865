package dev.leasehold.cache.internal.protocol;

import dev.leasehold.cache.Codec;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The answer for one key: a value's bytes, or that there is no value. */
public final class Found {
    /** The freshness of an answer that Redis does not hold. */
    static final long NOT_STORED = Long.MIN_VALUE / 2;

    public enum Source {
        REDIS,
        /** From Redis, after its time to live. */
        STALE,
        /** From this caller's own loader. */
        LOADED,
        /** From another caller's load in this process. */
        SHARED,
        /** From Redis, after a miss: another process loaded it. */
        AWAITED,
        /** The Bloom filter does not know the key. */
        FILTERED,
        /** Redis has nothing, and the caller did not want a load. */
        NOTHING
    }

    private final Source source;
    private final byte @Nullable [] bytes;
    private final int offset;
    private final long stamp;
    private final long freshUntil;
    private final boolean refreshDue;

    Found(Source source, byte @Nullable [] bytes, int offset, long stamp, long freshUntil, boolean refreshDue) {
        this.source = source;
        this.bytes = bytes;
        this.offset = offset;
        this.stamp = stamp;
        this.freshUntil = freshUntil;
        this.refreshDue = refreshDue;
    }

    static Found empty(Source source) {
        return new Found(source, null, 0, 0, NOT_STORED, false);
    }

    public Source source() {
        return source;
    }

    /** Returns the value, or empty for absence. */
    public <V> Optional<V> decode(Codec<V> codec) throws IOException {
        return bytes == null ? Optional.empty() : Optional.of(codec.decode(bytes, offset, bytes.length - offset));
    }

    /** Tells this value from the key's earlier and later ones. */
    public long stamp() {
        return stamp;
    }

    /** A loop time. */
    public long freshUntil() {
        return freshUntil;
    }

    /** Whether the value is old enough to load again, and nobody is doing so. */
    public boolean isRefreshDue() {
        return refreshDue;
    }
}
