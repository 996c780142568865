package dev.leasehold.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;

/** Speaks Redis's inline protocol, so that a test sees exactly what crosses the wire. */
final class RawClient implements AutoCloseable {
    private final Socket socket;
    private final BufferedReader in;

    RawClient(int port) throws IOException {
        this(new Socket(InetAddress.getLoopbackAddress(), port));
    }

    RawClient(int port, SSLContext tls) throws IOException {
        this(tls.getSocketFactory().createSocket("127.0.0.1", port));
        SSLParameters verifyHost = new SSLParameters();
        verifyHost.setEndpointIdentificationAlgorithm("HTTPS");
        ((SSLSocket) socket).setSSLParameters(verifyHost);
    }

    private RawClient(Socket socket) throws IOException {
        this.socket = socket;
        socket.setTcpNoDelay(true);
        in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
    }

    void send(String command) throws IOException {
        socket.getOutputStream().write((command + "\r\n").getBytes(UTF_8));
    }

    String read() throws IOException {
        socket.setSoTimeout(20_000);
        return in.readLine();
    }

    String readBriefly() throws IOException {
        socket.setSoTimeout(100);
        return in.readLine();
    }

    String call(String command) throws IOException {
        send(command);
        return read();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
