package dev.leasehold.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ConnectionLimiterTest {
    private static final long MILLIS = 1_000_000;

    private final ConnectionLimiter limiter = new ConnectionLimiter();

    @Test
    void aNearServerGetsASecondConnectionOnlyWhenTheFirstIsSilent() {
        limiter.recordTrip(0, 50_000);
        assertThat(limiter.nextFreeAt(0, 0, 0, 1)).isZero();
        assertThat(limiter.nextFreeAt(1, MILLIS, 1, 1)).isEqualTo(41 * MILLIS);
        assertThat(limiter.nextFreeAt(ConnectionLimiter.MAX, MILLIS, 8, 1)).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void aFarServerGetsRoundTripsThatOverlap() {
        limiter.recordTrip(0, 8 * MILLIS);
        limiter.recordTrip(1000 * MILLIS, 1008 * MILLIS);
        assertThat(limiter.nextFreeAt(4, 1010 * MILLIS, 4, 1))
                .as("a light load")
                .isZero();
        assertThat(limiter.nextFreeAt(3, 1010 * MILLIS, 48, 16))
                .as("a full share")
                .isZero();
        assertThat(limiter.nextFreeAt(3, 1010 * MILLIS, 48, 15)).isEqualTo(1012 * MILLIS);
        assertThat(limiter.nextFreeAt(1, 1010 * MILLIS, 0, 0)).isEqualTo(1012 * MILLIS);
    }

    @Test
    void aServerThatHasJustComeBackGetsLongerToAnswer() {
        limiter.onServerFailed();
        assertThat(limiter.nextFreeAt(1, 0, 1, 1)).isEqualTo(250 * MILLIS);
        for (int i = 0; i < 10; i++) {
            limiter.recordTrip(0, 50_000);
        }
        assertThat(limiter.nextFreeAt(1, 0, 1, 1)).isEqualTo(40 * MILLIS);
    }

    @Test
    void afterARefusalNoExtraConnectionIsTriedForASecond() {
        limiter.onExtraRefused(100 * MILLIS);
        assertThat(limiter.nextFreeAt(0, 0, 0, 1)).isZero();
        assertThat(limiter.nextFreeAt(1, 100 * MILLIS, 1, 1)).isEqualTo(1100 * MILLIS);
    }
}
