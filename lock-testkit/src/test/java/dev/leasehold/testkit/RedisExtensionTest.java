package dev.leasehold.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisExtensionTest {
    @RegisterExtension
    static final RedisExtension redis = new RedisExtension();

    @Test
    void countsAVisit() {
        assertThat(redis.server().command("INCR", "visits")).isEqualTo(1L);
    }

    @Test
    void useBeforeStartNamesTheCause() {
        assertThatThrownBy(new RedisExtension()::uri).hasMessageContaining("@RegisterExtension");
    }

    @Nested
    class Inner {
        @Test
        void sharesTheOuterServer() {
            assertThat(redis.uri()).isEqualTo(outerUri);
        }
    }

    private static String outerUri;

    @BeforeAll
    static void rememberServer() {
        outerUri = redis.uri();
    }

    @AfterAll
    static void serverOutlivesTheNestedClass() {
        assertThat(redis.server().isRunning()).isTrue();
    }
}
