package dev.leasehold.internal.runtime;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.leasehold.LockUnavailableException;
import dev.leasehold.spi.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class LoopTest {
    private static final long MILLIS = 1_000_000;

    private final ManualEnvironment environment = new ManualEnvironment();
    private final Loop loop = new Loop(environment);
    private final List<String> events = new ArrayList<>();

    @Test
    void actionsRunInOrderAfterTheOutermostStepAndOutsideTheMonitor() {
        loop.drive(() -> {
            assertThat(loop.offerToCaller(note("I/O"))).isTrue();
            assertThat(loop.offerToCaller(note("more I/O"))).isFalse();
            loop.after(() -> events.add("holds the monitor: " + Thread.holdsLock(loop)));
            loop.run(() -> loop.next(note("next")));
            events.add("step");
        });
        assertThat(events).containsExactly("step", "holds the monitor: false", "next", "I/O");
    }

    @Test
    void workThatThrowsIsFollowedByItsOwnStepOnce() {
        loop.run(() -> {
            loop.work(LoopTest::explode, note("after the one that threw"));
            loop.work(() -> {}, note("after the one that returned"));
        });
        environment.advance(ofSeconds(10));
        assertThat(events).containsExactly("after the one that threw");
    }

    @Test
    void aThreadThatMustNotBlockIsGivenNoIo() {
        assertThat(loop.call(() -> loop.offerToCaller(note("I/O")))).isFalse();
    }

    @Test
    void timersFireByTimeThenByAgeUnlessCancelled() {
        loop.run(() -> {
            loop.in(20 * MILLIS, note("third"));
            loop.in(10 * MILLIS, note("first"));
            loop.in(10 * MILLIS, note("second"));
            loop.cancel(loop.in(5 * MILLIS, note("cancelled")));
        });
        environment.advance(ofMillis(19));
        assertThat(events).containsExactly("first", "second");
        environment.advance(ofMillis(1));
        assertThat(events).endsWith("third");
    }

    @Test
    void closingRunsDeadlinesEvenThoseSetLaterButNoOtherTimer() {
        loop.run(() -> {
            loop.in(MILLIS, note("timer"));
            loop.deadlineIn(MILLIS, note("deadline"));
            loop.close();
        });
        loop.run(() -> loop.deadlineIn(MILLIS, note("late deadline")));
        assertThat(events).containsExactly("deadline", "late deadline");
        environment.advance(ofSeconds(1));
        assertThat(events).hasSize(2);
    }

    @Test
    void aTimerThatThrowsIsReportedAndNotRepeatedAndTheOthersFire() {
        loop.run(() -> {
            loop.in(MILLIS, LoopTest::explode);
            loop.in(MILLIS, note("same time"));
            loop.in(2 * MILLIS, note("later"));
        });
        environment.advance(ofSeconds(10));
        assertThat(events).containsExactly("same time", "later");
        assertThat(environment.faults).hasSize(1);
    }

    @Test
    void anActionThatRunsOutOfMemoryIsRepeatedUntilItWorksAndTheOthersRunMeanwhile() {
        AtomicInteger tries = new AtomicInteger();
        loop.run(() -> {
            loop.after(() -> {
                if (tries.incrementAndGet() < 10) {
                    throw new OutOfMemoryError("thrown on purpose");
                }
                events.add("at last");
            });
            loop.after(note("other"));
        });
        environment.advance(ofSeconds(1));
        assertThat(events).containsExactly("other", "at last");
    }

    @Test
    void anActionThatIsBrokenIsGivenUp() {
        loop.run(() -> loop.after(LoopTest::explode));
        environment.advance(ofSeconds(10));
        assertThat(environment.faults).hasSize(3);
    }

    @Test
    void afterAFaultACallThatNobodyVouchesForIsFailedAndUndone() {
        Promise<String, String> forgotten = promise();
        Promise<String, String> vouchedFor = promise();
        loop.run(() -> loop.onFault(vouchedFor::expectDelay));
        var unused = forgotten.start(() -> {}, note("undone"));
        unused = vouchedFor.start(() -> {});
        environment.advance(ofSeconds(60));
        assertThat(forgotten.future()).isNotDone();

        assertThatThrownBy(() -> loop.run(LoopTest::explode)).isInstanceOf(LinkageError.class);
        CompletableFuture<String> later = promise().start(() -> {});
        environment.advance(ofSeconds(60));
        assertThatThrownBy(() -> forgotten.future().getNow("waiting"))
                .hasCauseInstanceOf(LockUnavailableException.class)
                .hasRootCauseInstanceOf(LinkageError.class);
        assertThat(events).contains("undone");
        assertThat(vouchedFor.future()).isNotDone();
        assertThat(later).isNotDone();
    }

    @Test
    void aCallerWhoseOwnStepThrowsGetsThatAndIsUndone() {
        assertThatThrownBy(() -> loop.awaitInterruptibly(outcome -> explode(), note("undone")))
                .isInstanceOf(LinkageError.class);
        environment.advance(ofSeconds(10));
        assertThat(events).containsExactly("undone");
    }

    private Promise<String, String> promise() {
        return new Promise<>(loop, value -> value, value -> {});
    }

    private Runnable note(String event) {
        return () -> events.add(event);
    }

    private static void explode() {
        throw new LinkageError("thrown on purpose");
    }
}
