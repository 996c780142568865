package dev.leasehold.testkit;

/** Real Redis in some topology, running until it is closed. */
public interface RedisFixture extends AutoCloseable {
    /** Returns the URI, with credentials, that a client connects to. */
    String uri();

    /** Ends every process and deletes its files. Idempotent. */
    @Override
    void close();
}
