package dev.leasehold.testkit;

import dev.leasehold.testkit.internal.ChildProcess;
import dev.leasehold.testkit.internal.Daemons;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A main class running in a child JVM on this JVM's class path, spoken to in lines of UTF-8. Its standard error is
 * copied to ours. It never outlives this JVM.
 */
public final class JavaProcess implements AutoCloseable {
    private static final int MAX_UNREAD_LINES = 1_000_000;

    private final String name;
    private final Process process;
    private final BufferedWriter input;
    private final Thread outputReader;
    // An empty element marks the end of the output.
    private final BlockingQueue<Optional<String>> unread = new LinkedBlockingQueue<>(MAX_UNREAD_LINES);

    private JavaProcess(String mainName, Process process, @Nullable Consumer<String> listener) {
        this.name = mainName + " (pid " + process.pid() + ")";
        this.process = process;
        this.input = process.outputWriter(StandardCharsets.UTF_8);
        Daemons.start("stderr", () -> copy(process.errorReader(StandardCharsets.UTF_8), System.err::println));
        this.outputReader = Daemons.start("stdout", () -> {
            try {
                copy(
                        process.inputReader(StandardCharsets.UTF_8),
                        listener != null ? listener : line -> keep(Optional.of(line)));
            } finally {
                keep(Optional.empty());
            }
        });
    }

    public static JavaProcess start(Class<?> mainClass, String... args) {
        return builder(mainClass).args(args).start();
    }

    public static Builder builder(Class<?> mainClass) {
        return new Builder(mainClass);
    }

    /** Writes a line to the child's standard input. */
    public synchronized void send(String line) {
        try {
            input.write(line + "\n");
            input.flush();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write to " + name, e);
        }
    }

    /** Closes the child's standard input. */
    public synchronized void closeInput() {
        try {
            input.close();
        } catch (IOException ignored) {
            // The child has ended, which closed it.
        }
    }

    /** Returns the next line of output, or nothing if none comes in time or the output has ended. */
    public Optional<String> pollLine(Duration wait) throws InterruptedException {
        Optional<String> line = unread.poll(TimeUnit.NANOSECONDS.convert(wait), TimeUnit.NANOSECONDS);
        if (line == null) {
            return Optional.empty();
        }
        if (line.isEmpty()) {
            unread.put(line);
        }
        return line;
    }

    /** Returns the next line of output, and throws {@code IllegalStateException} if none comes in time. */
    public String readLine(Duration wait) throws InterruptedException {
        return awaitLine("", wait);
    }

    /** Skips to the next line with this prefix, and throws {@code IllegalStateException} if none comes in time. */
    public String awaitLine(String prefix, Duration wait) throws InterruptedException {
        long start = System.nanoTime();
        while (true) {
            Duration left = wait.minusNanos(System.nanoTime() - start);
            Optional<String> line = pollLine(left);
            if (line.isPresent() && line.get().startsWith(prefix)) {
                return line.get();
            }
            if (line.isEmpty() || left.isNegative()) {
                throw new IllegalStateException(name + " printed no line"
                        + (prefix.isEmpty() ? "" : " starting with '" + prefix + "'")
                        + (unread.contains(Optional.empty()) ? " before it ended" : " within " + wait));
            }
        }
    }

    /** Waits until the child has ended and all its output has been taken in, and returns its exit code. */
    public int awaitExit(Duration wait) throws InterruptedException {
        if (!process.waitFor(TimeUnit.NANOSECONDS.convert(wait), TimeUnit.NANOSECONDS)) {
            throw new IllegalStateException(name + " did not end within " + wait);
        }
        outputReader.join(Math.max(1, TimeUnit.MILLISECONDS.convert(wait)));
        return process.exitValue();
    }

    /** Suspends every thread of the child, as a long garbage collection would. */
    public void freeze() {
        ChildProcess.freeze(process);
    }

    public void resume() {
        ChildProcess.resume(process);
    }

    /** Ends the child as {@code kill -9} does. Lines that it printed can still be read. */
    public void kill() {
        ChildProcess.kill(process);
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    /** Kills the child if it still runs. */
    @Override
    public void close() {
        kill();
    }

    @Override
    public String toString() {
        return name;
    }

    private void keep(Optional<String> line) {
        try {
            unread.put(line);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void copy(BufferedReader from, Consumer<String> to) {
        try (from) {
            for (String line = from.readLine(); line != null; line = from.readLine()) {
                to.accept(line);
            }
        } catch (IOException ignored) {
            // The pipe closes under the reader when the child ends.
        }
    }

    /** Sets up a child JVM. One builder can start many. */
    public static final class Builder {
        private final Class<?> mainClass;
        private final List<String> args = new ArrayList<>();
        private final Map<String, String> environment = new HashMap<>();
        private List<String> jvmOptions = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
        private @Nullable Consumer<String> listener;

        private Builder(Class<?> mainClass) {
            this.mainClass = mainClass;
        }

        /** Adds arguments for {@code main}. */
        public Builder args(String... more) {
            args.addAll(List.of(more));
            return this;
        }

        /** Replaces the default JVM options, which favour a quick start over peak speed. */
        public Builder jvmOptions(String... options) {
            jvmOptions = List.of(options);
            return this;
        }

        public Builder environment(String name, String value) {
            environment.put(name, value);
            return this;
        }

        /** Hands each line of output to the listener, on a background thread, instead of keeping it to be read. */
        public Builder onLine(Consumer<String> listener) {
            this.listener = listener;
            return this;
        }

        public JavaProcess start() {
            List<String> command = new ArrayList<>(List.of(ChildProcess.jdkTool("java")));
            command.addAll(List.of("-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", "-Dstderr.encoding=UTF-8"));
            command.addAll(jvmOptions);
            command.addAll(List.of("-cp", classPath(), mainClass.getName()));
            command.addAll(args);
            ProcessBuilder child = new ProcessBuilder(command);
            child.environment().putAll(environment);
            return new JavaProcess(mainClass.getSimpleName(), ChildProcess.start(child), listener);
        }

        // Under Maven's exec:java, java.class.path is Maven's own and only the class loader knows the project's.
        private String classPath() {
            if (!(mainClass.getClassLoader() instanceof URLClassLoader loader)) {
                return System.getProperty("java.class.path");
            }
            List<String> entries = new ArrayList<>();
            for (URL url : loader.getURLs()) {
                try {
                    entries.add(Path.of(url.toURI()).toString());
                } catch (URISyntaxException e) {
                    throw new IllegalStateException("The class path entry " + url + " is not a file", e);
                }
            }
            entries.add(System.getProperty("java.class.path"));
            return String.join(File.pathSeparator, entries);
        }
    }
}
