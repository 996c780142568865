package dev.leasehold;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BuilderInputTest {
    private final LockClientBuilder builder = LockClient.builder();

    @ParameterizedTest
    @CsvSource({
        "'', empty",
        "http://:s3cret@host, scheme",
        "redis:/:s3cret@host, ://",
        "redis://:s3cret@, host",
        "redis://user:s3cret, port",
        "redis://:s3cret@host:65536, port",
        "redis://:s3cret@::1, brackets",
        "redis://host/s3cret, database",
        "redis://:s3cret%@host, %25",
        "redis://host?password=a@s3cret, options",
        "redis-cluster://host?password=a@s3cret, options",
        "redis://host?password=s3cret, options"
    })
    void aBadUriIsRefusedWithItsCauseAndWithoutItsSecret(String uri, String cause) {
        assertThatThrownBy(() -> builder.uri(uri))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("s3cret")
                .hasNoCause();
    }

    @Test
    void aBadSettingIsRefusedByName() {
        assertThatThrownBy(() -> builder.leaseTime(ofMillis(99))).hasMessageContainingAll("leaseTime", "100 ms");
        assertThatThrownBy(() -> builder.maxHold(ofMillis(-1))).hasMessageContainingAll("maxHold", "negative");
        assertThatThrownBy(() -> builder.commandTimeout(Duration.ZERO)).hasMessageContaining("commandTimeout");
        assertThatThrownBy(() -> builder.clockDrift(Double.NaN)).hasMessageContaining("clockDrift");
        assertThatThrownBy(() -> builder.database(-1)).hasMessageContaining("database");
        assertThatThrownBy(() -> builder.keyPrefix(null)).hasMessageContaining("keyPrefix");
        assertThatThrownBy(() -> builder.uri(null)).hasMessageContaining("uri");
        assertThatThrownBy(builder::build).hasMessageContaining("No server is set");
    }
}
