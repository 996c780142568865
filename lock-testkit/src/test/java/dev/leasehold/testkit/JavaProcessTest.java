package dev.leasehold.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.testkit.internal.ServerBinary;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavaProcessTest {
    private static final Duration WAIT = Duration.ofSeconds(30);

    static final class Echo {
        public static void main(String[] args) {
            new BufferedReader(new InputStreamReader(System.in, UTF_8))
                    .lines()
                    .forEach(line -> System.out.println(args[0] + line));
            System.exit(3);
        }
    }

    static final class ServerOwner {
        public static void main(String[] args) throws InterruptedException {
            System.out.println("port " + RedisServer.start().port());
            Thread.sleep(WAIT.toMillis());
        }
    }

    @Test
    void talksFreezesAndEnds() throws Exception {
        try (JavaProcess child = JavaProcess.start(Echo.class, "got ")) {
            child.send("заказ");
            assertThat(child.readLine(WAIT)).isEqualTo("got заказ");

            child.freeze();
            child.send("late");
            assertThat(child.pollLine(Duration.ofMillis(100))).isEmpty();
            child.resume();
            child.closeInput();
            assertThat(child.awaitExit(WAIT)).isEqualTo(3);
            assertThat(child.readLine(WAIT)).isEqualTo("got late");
            assertThatThrownBy(() -> child.readLine(WAIT)).hasMessageContaining("before it ended");
        }
    }

    @Test
    void serverEndsWithAJvmThatIsKilled(@TempDir Path temp) throws Exception {
        try (JavaProcess owner = JavaProcess.builder(ServerOwner.class)
                .jvmOptions("-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + temp)
                .environment(
                        "LEASEHOLD_REDIS_SERVER", ServerBinary.find().path().toString())
                .start()) {
            int port = Integer.parseInt(owner.awaitLine("port ", WAIT).substring("port ".length()));
            try (RawClient client = new RawClient(port)) {
                assertThat(client.call("PING")).isEqualTo("+PONG");
                // Not owner.kill(), which would end the server itself.
                ProcessHandle.of(owner.pid()).orElseThrow().destroyForcibly();
                assertThat(client.read()).isNull();
            }
        }
    }
}
