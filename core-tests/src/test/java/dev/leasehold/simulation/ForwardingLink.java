package dev.leasehold.simulation;

import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.Subscriber;

/** A base for links that tamper with conversations, and leave the rest as it is. */
public abstract class ForwardingLink implements Link {
    protected final Link real;

    protected ForwardingLink(Link real) {
        this.real = real;
    }

    @Override
    public String address() {
        return real.address();
    }

    @Override
    public void subscribe(byte[] channel, Subscriber subscriber) {
        real.subscribe(channel, subscriber);
    }

    @Override
    public void close() {
        real.close();
    }
}
