package dev.leasehold.testkit.sim.internal.redis;

import org.jspecify.annotations.Nullable;

/** One Redis command. Its reply is a {@code Long}, {@code String}, {@link Status}, null or a list of these. */
@FunctionalInterface
public interface Command {
    @Nullable
    Object run(RedisModel redis, Words words);

    /** A simple string, which scripts see as a table. */
    record Status(String text) {
        public static final Status OK = new Status("OK");
    }

    /** Thrown to answer with an error. */
    final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Refusal(String message) {
            super(message, null, false, false);
        }
    }
}
