package dev.leasehold.lock;

import static dev.leasehold.lock.Waits.PATIENCE;
import static dev.leasehold.lock.Waits.failureOf;
import static dev.leasehold.lock.Waits.inThread;
import static dev.leasehold.lock.Waits.race;
import static dev.leasehold.lock.Waits.resultOf;
import static dev.leasehold.lock.Waits.throughout;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.leasehold.Lease;
import dev.leasehold.LockClient;
import dev.leasehold.LockOptions;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.LossReason;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Outcome;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.Request;
import dev.leasehold.spi.support.Text;
import dev.leasehold.testkit.JavaProcess;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Whatever is thrown inside the client fails the calls that it touches. Other calls, timers and closing go on. */
@Execution(CONCURRENT)
class InternalErrorTest extends Rig {
    @Test
    void clientsWorkAgainAndSignalLossesAfterTheHeapWasFull() throws Exception {
        smallProcess("fill").awaitLine("done", PATIENCE.multipliedBy(2));
    }

    @Test
    void aCandidateAndAConsumerGoOnAfterTheHeapWasFullForLong() throws Exception {
        smallProcess("outlast").awaitLine("done", PATIENCE.multipliedBy(2));
    }

    @Test
    void aReplyThatDoesNotFitInTheHeapFailsOnlyItsOwnCall() throws Exception {
        redis().command("SETRANGE", "huge", "40000000", "x");
        JavaProcess child = smallProcess("read");
        assertThat(child.awaitLine("failed", PATIENCE)).contains("OutOfMemoryError");
        child.awaitLine("done", PATIENCE);
    }

    @Test
    void aCallerThatRunsOutOfStackAtAnyPointHarmsNobodyElse() throws Exception {
        smallProcess("recurse").awaitLine("done", PATIENCE.multipliedBy(2));
    }

    @Test
    void aStepThatThrowsFailsItsOwnCallAndNoOther() throws Exception {
        LockClient client = client(LEASE);
        Lease held = take(client);
        CompletableFuture<Lease> waiter = inThread(() -> take(client));
        ClientSpi spi = client.spi();
        CompletableFuture<Boolean> touched = inThread(() -> spi.loop().<Boolean>await(outcome -> {
            read(spi, Callback.of(reply -> explode(), failure -> explode()));
        }));
        assertThat(failureOf(touched))
                .isInstanceOf(LockUnavailableException.class)
                .hasCauseInstanceOf(LinkageError.class);
        held.close();
        resultOf(waiter).close();
    }

    @Test
    void aRequestWhoseCallbackThrowsHarmsNoRequestBesideIt() throws Exception {
        LockClient client = client(LEASE);
        ClientSpi spi = client.spi();
        // More rounds than there are connections, in case each were to keep one.
        for (int i = 0; i < 12; i++) {
            assertThat(resultOf(inThread(() -> spi.loop().await((Outcome<Reply> outcome) -> {
                        read(spi, Callback.of(reply -> explode(), failure -> explode()));
                        read(spi, Callback.completing(outcome, () -> "read"));
                    }))))
                    .isNotNull();
        }
        take(client).close();
    }

    @Test
    void timersGoOnAfterOneHasThrown() throws Exception {
        LockClient client = client(LEASE);
        Lease renewed = take(client);
        Lease fixed = client.acquire("fixed", PATIENCE, LockOptions.fixedLease(ofMillis(300)));
        client.spi().loop().run(() -> client.spi().loop().in(0, InternalErrorTest::explode));
        assertLost(fixed, LossReason.EXPIRED);
        throughout(LEASE, renewed::ensureValid);
    }

    @Test
    void closingGoesOnAfterAnExtensionHasThrown() throws Exception {
        LockClient client = LockClient.connect(redis().uri());
        Lease lease = take(client);
        client.spi().loop().run(() -> client.spi().onClose(InternalErrorTest::explode));
        race(List.of(client::close, client::close));
        assertLost(lease, LossReason.CLIENT_CLOSED);
        assertThat(holderOf(KEY)).isNull();
    }

    private JavaProcess smallProcess(String job) {
        return closeLater(JavaProcess.builder(FullHeapChild.class)
                .jvmOptions("-Xmx24m")
                .args(job, redis().uri())
                .start());
    }

    private static void read(ClientSpi spi, Callback<Reply> callback) {
        spi.redis("test").send(new Request(Operation.get(0), new byte[][] {Text.bytes("k")}, new byte[0][], callback));
    }

    private static void explode() {
        throw new LinkageError("thrown by a step, on purpose");
    }
}
