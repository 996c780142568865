package dev.leasehold.bench.locks;

import java.time.Duration;

/** Who asks for which locks, and how long each is held. */
record Shape(int clients, int callersPerClient, Names names, int nameLength, Duration hold, boolean virtualThreads) {
    /** A length of zero leaves names as short as they come, about 30 characters. */
    static Shape of(int clients, int callersPerClient, Names names) {
        return new Shape(clients, callersPerClient, names, 0, Duration.ZERO, false);
    }

    Shape holding(Duration time) {
        return new Shape(clients, callersPerClient, names, nameLength, time, virtualThreads);
    }

    Shape withNameLength(int length) {
        return new Shape(clients, callersPerClient, names, length, hold, virtualThreads);
    }

    Shape onVirtualThreads() {
        return new Shape(clients, callersPerClient, names, nameLength, hold, true);
    }

    int callers() {
        return clients * callersPerClient;
    }
}
