package dev.leasehold.testkit.internal;

import java.io.IOException;
import java.net.Socket;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Connection;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.SafeEncoder;

/** A connection as the fixtures' own user. It has no handshake, so replies are RESP2 with every Jedis version. */
public final class AdminConnection implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 15_000;

    private final Connection connection;

    public AdminConnection(int port, @Nullable TestCertificate tls) {
        connection = new Connection(() -> connect(port, tls));
        try {
            send("AUTH", ServerSpec.ADMIN, ServerSpec.ADMIN_PASSWORD);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private static Socket connect(int port, @Nullable TestCertificate tls) {
        try {
            Socket socket = tls == null
                    ? new Socket()
                    : tls.context().getSocketFactory().createSocket();
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.connect(Port.address(port), TIMEOUT_MILLIS);
            return socket;
        } catch (IOException e) {
            throw new JedisConnectionException("Cannot connect to the test server on port " + port, e);
        }
    }

    public @Nullable Object send(String... command) {
        if (command.length == 0) {
            throw new IllegalArgumentException("The command is empty");
        }
        connection.sendCommand(() -> SafeEncoder.encode(command[0]), Arrays.copyOfRange(command, 1, command.length));
        return SafeEncoder.encodeObject(connection.getOne());
    }

    @Override
    public void close() {
        try {
            connection.close();
        } catch (JedisConnectionException ignored) {
            // The server closed it first.
        }
    }
}
