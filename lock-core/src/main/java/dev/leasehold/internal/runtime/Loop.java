package dev.leasehold.internal.runtime;

import dev.leasehold.spi.Cancellable;
import dev.leasehold.spi.EventLoop;
import dev.leasehold.spi.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One client's protocol runs here, a step at a time, so its state needs no other lock.
 *
 * <p>The loop has no thread. Whoever brings an event (a caller, a connection, the alarm) runs the step under one
 * monitor. A step never blocks and never runs users' code: what could (I/O, waking a thread, logging, callbacks) is an
 * {@link Action}, put off until the monitor is released. {@link Recovery} deals with a step or an action that throws.
 */
public final class Loop implements EventLoop {
    private static final long NEVER = Long.MAX_VALUE;

    final Recovery recovery = new Recovery(this);
    private final Environment environment;
    private final long origin;
    private final TimerQueue timers = new TimerQueue();
    private final Runnable fireTimers = this::fireTimers;
    private final Runnable onAlarm = this::onAlarm;
    private final Map<Class<?>, Object> parts = new ConcurrentHashMap<>();
    private long alarmAt = NEVER;
    private volatile long congestedAt = Long.MIN_VALUE;
    private long locksCongestedAt = Long.MIN_VALUE;
    private boolean closed;

    // These describe the step that is running.
    private Step step = Step.NONE;
    private int awakeCallers;
    private boolean askedFarServer;
    private @Nullable Action firstAction;
    private @Nullable Action lastAction;
    private @Nullable Action callersIo;

    private enum Step {
        NONE,
        /** Its thread must not be blocked. */
        PLAIN,
        /** Its thread is about to wait for the result, and may as well do the I/O. */
        DRIVEN
    }

    public Loop(Environment environment) {
        this.environment = environment;
        this.origin = environment.nanoTime();
    }

    @Override
    public long now() {
        return environment.nanoTime() - origin;
    }

    @Override
    public boolean clockRuns() {
        return environment.clockRuns();
    }

    public Environment environment() {
        return environment;
    }

    /** Returns this client's one instance of a type, which is made on first use. From any thread. */
    public <T> T part(Class<T> type, Supplier<T> make) {
        return type.cast(parts.computeIfAbsent(type, absent -> make.get()));
    }

    @Override
    public void run(Runnable work) {
        enter(work, Step.PLAIN);
    }

    @Override
    public void drive(Runnable work) {
        // An interrupt would close the socket under a virtual thread, and with it other callers' requests.
        enter(work, Threads.isVirtual(Thread.currentThread()) ? Step.PLAIN : Step.DRIVEN);
    }

    @Override
    public <T> T call(Supplier<T> work) {
        List<T> result = new ArrayList<>(1);
        run(() -> result.add(work.get()));
        return result.get(0);
    }

    @Override
    public <T> T await(Consumer<Outcome<T>> work) {
        Blocking<T> outcome = new Blocking<>(this);
        return outcome.awaitUninterruptibly(() -> work.accept(outcome), () -> {});
    }

    @Override
    public <T> T awaitInterruptibly(Consumer<Outcome<T>> work) throws InterruptedException {
        Blocking<T> outcome = new Blocking<>(this);
        return outcome.await(() -> work.accept(outcome), () -> {});
    }

    @Override
    public <T> T awaitInterruptibly(Consumer<Outcome<T>> work, Runnable cancel) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Blocking<T> outcome = new Blocking<>(this);
        return outcome.await(() -> work.accept(outcome), cancel);
    }

    @Override
    public long randomLong() {
        return environment.randomLong();
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> newFuture() {
        return environment.newFuture();
    }

    /** Runs {@code task} on this thread once the step has ended. It must be quick, and safe to repeat if it throws. */
    public void after(Runnable task) {
        after(new Action(task));
    }

    void after(Action action) {
        if (lastAction == null) {
            firstAction = action;
        } else {
            lastAction.next = action;
        }
        lastAction = action;
    }

    @Override
    public void next(Runnable work) {
        after(() -> run(() -> contain(work)));
    }

    @Override
    public void callback(Runnable task) {
        after(() -> environment.callback(task));
    }

    @Override
    public void signalLoss(Runnable task) {
        after(() -> environment.signalLoss(task));
    }

    @Override
    public void work(Runnable task) {
        after(() -> environment.work(task));
    }

    @Override
    public void work(Runnable task, Runnable ifItThrows) {
        // Made now, since there may be no memory when it is needed.
        Action fallback = new Action(() -> run(() -> contain(ifItThrows)));
        work(() -> {
            try {
                task.run();
            } catch (Throwable e) {
                retryLater(fallback, e);
            }
        });
    }

    @Override
    public void log(Runnable call) {
        after(() -> environment.log(call));
    }

    /** As {@link #after}, for blocking I/O. Returns false, and does nothing, unless this step's thread may do it. */
    public boolean offerToCaller(Runnable io) {
        if (step != Step.DRIVEN || callersIo != null) {
            return false;
        }
        callersIo = new Action(io);
        return true;
    }

    /**
     * Counts a caller that this step answered while it was yielding. After several, this thread yields in turn, so that
     * their next requests are in time for the next batch.
     */
    void noteAwakeCaller() {
        if (++awakeCallers == 2) {
            after(() -> Yielding.until(() -> false, 1));
        }
    }

    /** Says that this step's request takes so long that its caller should sleep at once, rather than yield first. */
    public void noteFarRequest() {
        askedFarServer = true;
    }

    boolean askedFarServer() {
        return askedFarServer;
    }

    /** Runs a part of the present step, so that whatever it throws does not cut the other parts short. */
    public void contain(Runnable part) {
        try {
            part.run();
        } catch (Throwable e) {
            noteFault(e);
        }
    }

    /** Reports what a part of the present step threw, where that was caught without {@link #contain}. */
    public void noteFault(Throwable thrown) {
        recovery.onFault(thrown);
        environment.fault(thrown);
    }

    @Override
    public Cancellable onFault(Runnable repair) {
        return recovery.addRepair(repair);
    }

    @Override
    public Cancellable watch(Outcome<?> call, Runnable cancel) {
        return recovery.watch(call, cancel);
    }

    @Override
    public Timer at(long time, Runnable work) {
        Timer timer = timers.add(time, work);
        if (!closed) {
            ringBy(time);
        }
        return timer;
    }

    @Override
    public Timer in(long delayNanos, Runnable work) {
        return at(now() + delayNanos, work);
    }

    @Override
    public Timer deadlineIn(long delayNanos, Runnable work) {
        Timer timer = in(delayNanos, work);
        timer.isDeadline = true;
        if (closed) {
            next(() -> fire(timer));
        }
        return timer;
    }

    /** Leaves the alarm as it is: ringing for nothing now and then is cheaper than waking its thread per lease. */
    @Override
    public void cancel(EventLoop.@Nullable Timer scheduled) {
        if (scheduled instanceof Timer timer) {
            timers.remove(timer);
        }
    }

    /**
     * From any thread: records that requests are slow but moving, in a long queue or a long transfer. One that has no
     * answer yet is then more likely late than lost.
     */
    public void noteCongestion() {
        congestedAt = now();
    }

    /** As {@link #noteCongestion}, inside the loop, when it is lock traffic that is slow. */
    public void noteLockCongestion() {
        noteCongestion();
        locksCongestedAt = now();
    }

    public long locksCongestedAt() {
        return locksCongestedAt;
    }

    public long congestedAt() {
        return congestedAt;
    }

    public boolean isClosed() {
        return closed;
    }

    /** Runs the pending deadlines now, and later ones as soon as they are set. Other timers never fire. */
    public void close() {
        closed = true;
        timers.deadlines().forEach(this::fire);
        after(environment::close);
        next(this::setAlarm);
    }

    /** Needs no memory. */
    void ringBy(long time) {
        if (time < alarmAt) {
            environment.setAlarm(Math.max(0, time - now()), onAlarm);
            alarmAt = time;
        }
    }

    private void enter(Runnable work, Step kind) {
        if (!MemoryReserve.exists() && !Thread.holdsLock(this)) {
            MemoryReserve.restore();
        }
        Action actions = null;
        try {
            synchronized (this) {
                if (step != Step.NONE) {
                    work.run();
                    return;
                }
                step = kind;
                awakeCallers = 0;
                askedFarServer = false;
                try {
                    work.run();
                } catch (Throwable e) {
                    noteFault(e);
                    throw e;
                } finally {
                    step = Step.NONE;
                    actions = takeActions();
                }
            }
        } finally {
            runAll(actions);
        }
    }

    private @Nullable Action takeActions() {
        if (callersIo != null) {
            // Last, since it blocks.
            after(callersIo);
        }
        Action actions = firstAction;
        firstAction = null;
        lastAction = null;
        callersIo = null;
        return actions;
    }

    private void runAll(@Nullable Action first) {
        Action next = first;
        while (next != null) {
            Action action = next;
            next = action.next;
            action.next = null;
            try {
                action.task.run();
            } catch (Throwable e) {
                retryLater(action, e);
            }
        }
    }

    private void retryLater(Action action, Throwable thrown) {
        synchronized (this) {
            recovery.retryLater(action, thrown);
        }
        environment.fault(thrown);
    }

    /** If this throws, the environment rings again. */
    private void onAlarm() {
        try {
            run(fireTimers);
        } catch (OutOfMemoryError stillFull) {
            synchronized (this) {
                recovery.onHeapStaysFull(stillFull);
            }
            throw stillFull;
        }
    }

    private void fireTimers() {
        // The steps that run here need not each move the alarm.
        alarmAt = Long.MIN_VALUE;
        try {
            long now = now();
            recovery.runIfDue(now);
            while (!closed && timers.nextTime() <= now) {
                fire(timers.first());
                if (!MemoryReserve.exists()) {
                    break;
                }
            }
        } finally {
            setAlarm();
        }
    }

    private void setAlarm() {
        alarmAt = NEVER;
        ringBy(Math.min(closed ? NEVER : timers.nextTime(), recovery.dueAt()));
    }

    private void fire(Timer timer) {
        Runnable work = timer.step;
        timers.remove(timer);
        if (work != null) {
            contain(work);
        }
    }

    /** A step that is due at a time. Equal times keep their order. */
    public static final class Timer implements EventLoop.Timer, Comparable<Timer> {
        final long time;
        private final long sequence;

        @Nullable
        Runnable step;

        boolean isSorted;
        boolean isDeadline;

        Timer(long time, long sequence, Runnable step) {
            this.time = time;
            this.sequence = sequence;
            this.step = step;
        }

        public long time() {
            return time;
        }

        /** Whether it has yet to fire, and was not cancelled. */
        public boolean isPending() {
            return step != null;
        }

        @Override
        public int compareTo(Timer other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(sequence, other.sequence);
        }
    }
}
