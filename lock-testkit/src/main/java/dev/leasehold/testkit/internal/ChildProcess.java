package dev.leasehold.testkit.internal;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;

/** Starts and signals processes that never outlive this JVM. */
public final class ChildProcess {
    private static final boolean POSIX = File.separatorChar == '/';

    private ChildProcess() {}

    public static Process start(ProcessBuilder builder) {
        try {
            Process process = builder.start();
            Leftovers.track(process);
            if (POSIX) {
                killWithThisJvm(process);
            }
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start " + builder.command().get(0), e);
        }
    }

    // No shutdown hook runs after kill -9. A shell that reads a pipe from this JVM sees the pipe close all the same.
    private static void killWithThisJvm(Process process) throws IOException {
        Process guard = new ProcessBuilder(
                        "/bin/sh", "-c", "trap '' INT TERM HUP; read ended || kill -9 " + process.pid())
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
        var unused = process.onExit().thenRun(() -> {
            try (OutputStream pipe = guard.getOutputStream()) {
                pipe.write('\n');
            } catch (IOException ignored) {
                // The guard is gone already.
            }
        });
    }

    /** Runs a short command to its end and returns what it printed. */
    public static String run(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(command.get(0) + " failed: " + output.strip());
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot run " + command.get(0), e);
        }
    }

    public static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    public static void freeze(Process process) {
        signal(process, "STOP");
    }

    public static void resume(Process process) {
        signal(process, "CONT");
    }

    /** Asks the process to end, and waits until it has. */
    public static void stop(Process process) {
        if (POSIX && process.isAlive()) {
            resume(process);
        }
        process.toHandle().destroy();
        Poll.until("process " + process.pid() + " to stop", () -> !process.isAlive());
    }

    /** Ends the process and its own children at once. What it printed can still be read. */
    public static void kill(Process process) {
        if (process.isAlive()) {
            List<ProcessHandle> children = process.children().toList();
            process.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
    }

    private static void signal(Process process, String signal) {
        if (!POSIX) {
            throw new UnsupportedOperationException("Freezing a process needs POSIX signals");
        }
        if (!process.isAlive()) {
            throw new IllegalStateException("Process " + process.pid() + " is not running");
        }
        run(List.of("/bin/sh", "-c", "kill -" + signal + " " + process.pid()));
    }
}
