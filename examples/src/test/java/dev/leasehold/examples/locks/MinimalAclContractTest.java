package dev.leasehold.examples.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.LockClient;
import dev.leasehold.testkit.LockClientContract;
import dev.leasehold.testkit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** The whole contract, as the user that the operations page prescribes. */
class MinimalAclContractTest extends LockClientContract {
    private static RedisServer redis;

    @BeforeAll
    static void start() throws IOException {
        Matcher rule = Pattern.compile("ACL SETUSER[^`]*").matcher(Files.readString(Path.of("../docs/operations.md")));
        assertThat(rule.find()).isTrue();
        redis = RedisServer.start();
        redis.command(rule.group().strip().split("\\s+"));
    }

    @AfterAll
    static void nothingWasDenied() {
        try (RedisServer server = redis) {
            assertThat((List<?>) server.command("ACL", "LOG")).isEmpty();
        }
    }

    @Override
    protected LockClient connect(Duration leaseTime) {
        return LockClient.builder()
                .uri(redis.uri())
                .username("leasehold")
                .password("PASSWORD")
                .leaseTime(leaseTime)
                .build();
    }
}
