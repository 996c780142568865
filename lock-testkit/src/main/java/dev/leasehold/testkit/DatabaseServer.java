package dev.leasehold.testkit;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * A private SQL server, run from the installed binaries in a temporary directory on a free loopback port. It keeps
 * nothing after {@link #close()}. Under root it runs as {@code nobody}. The caller supplies the JDBC driver.
 */
public abstract sealed class DatabaseServer implements AutoCloseable permits PostgresServer, MariaDbServer {
    private static final Duration START_TIMEOUT = Duration.ofSeconds(90);
    private static final boolean IS_ROOT = "root".equals(System.getProperty("user.name"));
    private static final int NOBODY = 65534;

    final String password = UUID.randomUUID().toString();
    final Path directory;
    final int port;

    private final Thread cleanUp = new Thread(this::discard, "leasehold-database-cleanup");
    private final List<Process> processes = new ArrayList<>();

    DatabaseServer() {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = probe.getLocalPort();
            directory = Files.createTempDirectory("leasehold-sql");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the URL of an empty database, with the credentials of a user who may do anything in it. */
    public abstract String jdbcUrl();

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(cleanUp);
        discard();
    }

    /** Creates the data files and returns once the server is ready. */
    abstract void boot() throws IOException, InterruptedException;

    static <S extends DatabaseServer> S started(S server) {
        DatabaseServer base = server;
        Runtime.getRuntime().addShutdownHook(base.cleanUp);
        try {
            if (IS_ROOT) {
                Files.setAttribute(server.directory, "unix:uid", NOBODY);
            }
            server.boot();
            return server;
        } catch (IOException | InterruptedException | RuntimeException e) {
            server.close();
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new IllegalStateException("Could not start the database: " + e.getMessage(), e);
        }
    }

    /** Looks on the PATH, then in the other directories. */
    static Optional<Path> find(String program, Stream<Path> otherDirectories) {
        Stream<Path> path = Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(Path::of);
        return Stream.concat(path, otherDirectories)
                .map(directory -> directory.resolve(program))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Starts a program in the directory and waits until it has printed {@code readyText}. */
    final Process run(Path program, String readyText, String... arguments) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        if (IS_ROOT) {
            command.addAll(List.of("setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups"));
        }
        command.add(program.toAbsolutePath().toString());
        command.addAll(List.of(arguments));
        Path log = directory.resolve(program.getFileName() + ".log");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("LC_ALL", "C");
        Process process = builder.start();
        synchronized (processes) {
            processes.add(process);
        }
        long began = System.nanoTime();
        while (true) {
            boolean exited = process.waitFor(20, TimeUnit.MILLISECONDS);
            String output = Files.readString(log);
            if (output.contains(readyText)) {
                return process;
            }
            if (exited || System.nanoTime() - began > START_TIMEOUT.toNanos()) {
                throw new IOException(program + " did not become ready:\n" + output);
            }
        }
    }

    /** Asks a process to end at once, whatever connections are open. */
    abstract void stop(Process process) throws IOException, InterruptedException;

    private void discard() {
        synchronized (processes) {
            try {
                for (Process process : processes) {
                    if (process.isAlive()) {
                        stop(process);
                    }
                    if (!process.waitFor(10, TimeUnit.SECONDS)) {
                        process.destroyForcibly().waitFor();
                    }
                }
                if (Files.exists(directory)) {
                    try (Stream<Path> files = Files.walk(directory)) {
                        for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                            Files.delete(file);
                        }
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (InterruptedException e) {
                processes.forEach(Process::destroyForcibly);
                Thread.currentThread().interrupt();
            }
        }
    }
}
