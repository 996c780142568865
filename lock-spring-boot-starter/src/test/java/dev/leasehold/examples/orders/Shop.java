package dev.leasehold.examples.orders;

import dev.leasehold.testkit.JavaProcess;
import dev.leasehold.testkit.PostgresServer;
import dev.leasehold.testkit.RedisServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Redis, PostgreSQL and two instances of the order service, all on loopback. */
final class Shop implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** The tests' class path has Spring Data Redis, which this service does without. */
    private static final List<String> UNUSED = List.of(
            "org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration",
            "org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration");

    final RedisServer redis = RedisServer.builder().password("shop-secret").start();
    private final PostgresServer postgres = PostgresServer.start();
    final JdbcClient sql = JdbcClient.create(new DriverManagerDataSource(postgres.jdbcUrl()));
    final List<JavaProcess> instances = Stream.generate(this::launch).limit(2).toList();
    private final List<String> ports = new ArrayList<>();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Shop() throws InterruptedException {
        sql.sql("CREATE TABLE orders (id BIGINT PRIMARY KEY, paid BOOLEAN NOT NULL DEFAULT FALSE, fence_token BIGINT)")
                .update();
        sql.sql("CREATE TABLE charges (order_id BIGINT NOT NULL)").update();
        for (JavaProcess instance : instances) {
            ports.add(instance.awaitLine(OrderService.LISTENING, PATIENCE).substring(OrderService.LISTENING.length()));
        }
    }

    void addOrders(long first, long last) {
        sql.sql("INSERT INTO orders (id) SELECT generate_series(?, ?)")
                .params(first, last)
                .update();
    }

    CompletableFuture<HttpResponse<String>> send(int instance, String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + ports.get(instance) + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(PATIENCE)
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() {
        instances.forEach(JavaProcess::close);
        postgres.close();
        redis.close();
    }

    private JavaProcess launch() {
        return JavaProcess.builder(OrderService.class)
                .environment("SPRING_DATA_REDIS_URL", redis.uri())
                .environment("SPRING_DATASOURCE_URL", postgres.jdbcUrl())
                .args("--server.address=127.0.0.1", "--server.port=0", "--server.tomcat.accept-count=1000")
                .args("--spring.autoconfigure.exclude=" + String.join(",", UNUSED))
                .args("--management.endpoints.web.exposure.include=health,metrics")
                .args("--management.endpoint.health.show-details=always", "--leasehold.metrics.groups=order:")
                .start();
    }
}
