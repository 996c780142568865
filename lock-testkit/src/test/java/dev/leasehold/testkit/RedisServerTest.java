package dev.leasehold.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.exceptions.JedisConnectionException;

class RedisServerTest {
    @Test
    void decodesRepliesAndLeavesNothingBehind() {
        RedisServer server = RedisServer.start();
        Path directory;
        try (server) {
            assertThat(server.command("SET", "ключ", "a b")).isEqualTo("OK");
            assertThat(server.command("EXISTS", "ключ")).isEqualTo(1L);
            assertThat(server.command("MGET", "ключ", "none")).isEqualTo(Arrays.asList("a b", null));
            assertThatThrownBy(() -> server.command("INCR", "ключ")).hasMessageContaining("not an integer");
            directory = Path.of((String) ((List<?>) server.command("CONFIG", "GET", "dir")).get(1));
            assertThat(directory).exists();
        }
        assertThat(directory).doesNotExist();
        assertThat(ProcessHandle.of(server.pid())).isEmpty();
        assertThatThrownBy(server::restart).hasMessageContaining("is closed");
    }

    @Test
    void restartKeepsDataOnlyIfPersistent() {
        try (RedisServer durable = RedisServer.builder().persistent().start();
                RedisServer plain = RedisServer.start()) {
            durable.command("SET", "k", "v");
            plain.command("SET", "k", "v");
            durable.kill();
            plain.stop();
            assertThatThrownBy(() -> plain.command("PING")).isInstanceOf(JedisConnectionException.class);
            durable.restart();
            plain.restart();
            assertThat(durable.command("GET", "k")).isEqualTo("v");
            assertThat(plain.command("GET", "k")).isNull();
            durable.restartEmpty();
            assertThat(durable.command("GET", "k")).isNull();
        }
    }

    @Test
    void frozenServerAnswersAfterResume() throws Exception {
        try (RedisServer server = RedisServer.start();
                RawClient client = new RawClient(server.port())) {
            server.freeze();
            client.send("PING");
            assertThatThrownBy(client::readBriefly).isInstanceOf(SocketTimeoutException.class);
            server.resume();
            assertThat(client.read()).isEqualTo("+PONG");
        }
    }

    @Test
    void passwordIsRequiredAndSurvivesTheUri() throws Exception {
        try (RedisServer server = RedisServer.builder().password("p@ss \"w\"/+").start();
                RawClient client = new RawClient(server.port())) {
            assertThat(URI.create(server.uri()).getUserInfo()).isEqualTo(":p@ss \"w\"/+");
            assertThat(client.call("PING")).startsWith("-NOAUTH");
            assertThat(client.call("AUTH 'p@ss \"w\"/+'")).isEqualTo("+OK");
        }
    }

    @Test
    void tlsWithRestrictedUser() throws Exception {
        try (RedisServer server = RedisServer.builder()
                        .tls()
                        .user("app", "secret", "~* +@all -info")
                        .start();
                RawClient client = new RawClient(server.port(), server.sslContext())) {
            assertThat(server.uri()).isEqualTo("rediss://app:secret@127.0.0.1:" + server.port());
            assertThat(client.call("PING")).startsWith("-NOAUTH");
            assertThat(client.call("AUTH app secret")).isEqualTo("+OK");
            assertThat(client.call("INFO")).startsWith("-NOPERM");
            assertThat(server.info("role")).isEqualTo("master");
        }
    }

    @Test
    void badConfigurationNamesItsCause() {
        assertThatThrownBy(RedisServer.builder().config("maxmemory-policy", "whenever")::start)
                .hasMessageContaining("maxmemory-policy");
    }
}
