package dev.leasehold.bench.locks;

import dev.leasehold.bench.harness.Endpoints;
import dev.leasehold.bench.harness.Subject;
import dev.leasehold.bench.harness.Subject.Role;
import dev.leasehold.bench.harness.Topology;
import java.util.List;
import java.util.function.Function;

/** One way to lock: a library, through one of its interfaces. */
record Library(String name, Role role, Function<Endpoints, Locker> connect) {
    Subject subject(Topology topology, Shape shape) {
        return new Subject(name, role, topology, endpoints -> new LockWorkload(this, shape, endpoints));
    }

    static List<Subject> subjects(List<Library> libraries, Topology topology, Shape shape) {
        return libraries.stream()
                .map(library -> library.subject(topology, shape))
                .toList();
    }
}
