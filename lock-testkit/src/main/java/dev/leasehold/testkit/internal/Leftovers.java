package dev.leasehold.testkit.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Ends the processes and deletes the directories that are still there when the JVM exits. */
public final class Leftovers {
    private static final Set<Process> PROCESSES = ConcurrentHashMap.newKeySet();
    private static final Set<Path> DIRECTORIES = ConcurrentHashMap.newKeySet();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Leftovers::removeAll, "testkit-cleanup"));
    }

    private Leftovers() {}

    static void track(Process process) {
        PROCESSES.add(process);
        var unused = process.onExit().thenAccept(PROCESSES::remove);
    }

    public static Path newDirectory() {
        try {
            Path directory = Files.createTempDirectory("leasehold-");
            DIRECTORIES.add(directory);
            return directory;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot create a temporary directory", e);
        }
    }

    public static void delete(Path directory) {
        if (!DIRECTORIES.remove(directory)) {
            return;
        }
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot delete " + directory, e);
        }
    }

    private static void removeAll() {
        PROCESSES.forEach(ChildProcess::kill);
        DIRECTORIES.forEach(Leftovers::delete);
    }
}
