package dev.leasehold.testkit.internal;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A loopback TCP port that stays ours while its server is down. The claim is a UDP socket with the same number: every
 * JVM that uses this class sees it, and it ends with the process.
 */
public final class Port implements AutoCloseable {
    public static final String HOST = "127.0.0.1";

    // Below the ephemeral range even after adding Cluster's bus offset, so no outgoing connection takes either port.
    private static final int FIRST = 10_000;
    private static final int BUS_OFFSET = 10_000;
    private static final int ATTEMPTS = 100;

    private final DatagramSocket claim;
    private final int number;

    private Port(DatagramSocket claim) {
        this.claim = claim;
        this.number = claim.getLocalPort();
    }

    public static Port reserve() {
        for (int attempt = 1; ; attempt++) {
            int number = FIRST + ThreadLocalRandom.current().nextInt(BUS_OFFSET);
            try {
                return claim(number);
            } catch (IOException e) {
                if (attempt == ATTEMPTS) {
                    throw new IllegalStateException("Found no free loopback port in " + ATTEMPTS + " attempts", e);
                }
            }
        }
    }

    private static Port claim(int number) throws IOException {
        DatagramSocket claim = new DatagramSocket(address(number));
        try {
            probe(number);
            probe(number + BUS_OFFSET);
            return new Port(claim);
        } catch (IOException e) {
            claim.close();
            throw e;
        }
    }

    // Binds without listening: a child process being started holds a copy of our sockets for a moment, and a copy
    // that listened would keep the server off its port.
    private static void probe(int number) throws IOException {
        try (Socket socket = new Socket()) {
            socket.setReuseAddress(true);
            socket.bind(address(number));
        }
    }

    public static ServerSocket listen(int number) throws IOException {
        return new ServerSocket(number, 1024, address(number).getAddress());
    }

    @SuppressWarnings("AddressSelection") // A literal address, so there is nothing to select.
    public static InetSocketAddress address(int number) {
        return new InetSocketAddress(HOST, number);
    }

    public boolean isFree() {
        try {
            probe(number);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public int number() {
        return number;
    }

    @Override
    public void close() {
        claim.close();
    }
}
