package dev.leasehold.fencing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MemoryFenceTest {
    private final MemoryFence<Long> counter = new MemoryFence<>(0L);

    @Test
    void aLaterClaimShutsOutTheEarlierHolder() {
        MemoryFence<Long>.Claim first = counter.claimWithToken(1);
        first.set(10L);
        MemoryFence<Long>.Claim second = counter.claimWithToken(2);

        assertThatThrownBy(() -> first.set(99L)).isInstanceOf(StaleTokenException.class);
        assertThatThrownBy(first::get).isInstanceOf(StaleTokenException.class);
        assertThatThrownBy(() -> counter.claimWithToken(1)).isInstanceOf(StaleTokenException.class);
        second.set(second.get() + 1);

        assertThat(counter.claimWithToken(2).get()).isEqualTo(11);
    }

    @Test
    void holdersThatAllOverlapLoseNoUpdate() {
        AtomicLong tokens = new AtomicLong();

        long accepted = IntStream.range(0, 50_000)
                .parallel()
                .filter(unused -> tryIncrement(tokens.incrementAndGet()))
                .count();

        assertThat(counter.peek()).isPositive().isEqualTo(accepted);
    }

    private boolean tryIncrement(long token) {
        try {
            MemoryFence<Long>.Claim claim = counter.claimWithToken(token);
            claim.set(claim.get() + 1);
            return true;
        } catch (StaleTokenException e) {
            return false;
        }
    }
}
