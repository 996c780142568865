package dev.leasehold.internal.runtime;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The real clock, a timer thread that does no I/O, and a pool for users' callbacks. */
public final class SystemEnvironment implements Environment {
    private static final String PROCESS = ProcessHandle.current().pid() + "@" + hostName();

    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, Threads.named("timer"), new ThreadPoolExecutor.DiscardPolicy());
    private final CallbackPool callbacks = new CallbackPool(timer);
    private final CallbackPool reports = new CallbackPool(timer);
    private final SecureRandom random = new SecureRandom();
    private final ByteBuffer randomBytes = ByteBuffer.allocate(512).position(512);
    private @Nullable ScheduledFuture<?> alarm;

    public SystemEnvironment() {
        timer.setRemoveOnCancelPolicy(true);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void setAlarm(long delayNanos, Runnable task) {
        if (alarm != null) {
            alarm.cancel(false);
        }
        alarm = timer.schedule(() -> Threads.runLogged(task, "A timer"), delayNanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void callback(Runnable task) {
        callbacks.execute(task);
    }

    @Override
    public void report(Runnable task) {
        reports.execute(task);
    }

    @Override
    public long randomLong() {
        if (!randomBytes.hasRemaining()) {
            byte[] fresh = new byte[randomBytes.capacity()];
            random.nextBytes(fresh);
            randomBytes.clear().put(fresh).flip();
        }
        return randomBytes.getLong();
    }

    @Override
    public String process() {
        return PROCESS;
    }

    @Override
    public void close() {
        reports.close(() -> callbacks.close(timer::shutdownNow));
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "unknown-host";
        }
    }
}
