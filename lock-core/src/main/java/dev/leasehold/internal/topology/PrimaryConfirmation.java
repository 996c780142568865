package dev.leasehold.internal.topology;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.leasehold.internal.runtime.Loop;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.PendingRequest;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Reply;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one primary's reply to a {@linkplain Request#confirmed confirmed} request counts. A replaced primary can
 * go on answering those who are cut off with it. So its word is good for only half a second after the witnesses last
 * named it, and a change on its successor is acknowledged only once that time is over.
 */
final class PrimaryConfirmation {
    private static final long GOOD_FOR_NANOS = MILLISECONDS.toNanos(500);

    /** Often enough that a steady stream of requests never waits for the witnesses. */
    static final long ASK_EVERY_NANOS = GOOD_FOR_NANOS / 2;

    /** Sentinels take longer than this from promoting a server to naming it. */
    private static final long QUICKEST_FAILBACK_NANOS = MILLISECONDS.toNanos(100);

    private final Loop loop;
    private final Witnesses witnesses;
    private final Address address;
    private final BooleanSupplier retired;
    private final Consumer<PendingRequest> resend;

    /** The margin is for other clients' slower clocks. */
    private final long predecessorEndsAt;

    /** Why the last wait for the witnesses failed, until they name this primary again. */
    private @Nullable Failure unconfirmed;

    /** Made when the witnesses name the primary. {@code resend} takes requests that it answered after it retired. */
    PrimaryConfirmation(
            Loop loop, Witnesses witnesses, Address address, BooleanSupplier retired, Consumer<PendingRequest> resend) {
        this.loop = loop;
        this.witnesses = witnesses;
        this.address = address;
        this.retired = retired;
        this.resend = resend;
        predecessorEndsAt = loop.now() + GOOD_FOR_NANOS + GOOD_FOR_NANOS / 50;
    }

    void judge(PendingRequest request, Reply reply) {
        judge(request, reply, loop.now() - GOOD_FOR_NANOS);
    }

    private void judge(PendingRequest request, Reply reply, long oldestUseful) {
        // While a read waited, the witnesses may have gone over to another primary and back.
        boolean mayBeStale = !request.isChange()
                && !request.isRepeated()
                && loop.now() > oldestUseful + GOOD_FOR_NANOS + QUICKEST_FAILBACK_NANOS;
        if (retired.getAsBoolean() || mayBeStale) {
            resend.accept(request.markRepeated());
        } else if (witnesses.confirmedAt(address) >= oldestUseful) {
            unconfirmed = null;
            if (request.isChange() && loop.now() < predecessorEndsAt) {
                loop.deadlineIn(predecessorEndsAt - loop.now(), () -> request.answer(reply));
            } else {
                request.answer(reply);
            }
        } else if (unconfirmed != null && !request.isChange()) {
            // Readers have somewhere else to go, and should not each wait for the same silence.
            request.fail(unconfirmed.as(Failure.Kind.SUSPENDED));
        } else {
            witnesses.await(
                    () -> retired.getAsBoolean() || witnesses.confirmedAt(address) >= oldestUseful,
                    Callback.of(settled -> judge(request, reply, oldestUseful), failure -> {
                        unconfirmed = failure;
                        request.markRepeated().fail(failure);
                    }));
        }
    }
}
