package dev.leasehold.internal.redis;

import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The requests of one round trip, combined into as few commands as their operations allow. */
final class Pipeline {
    // Redis serves nobody else while a script runs, and a renewal may be waiting behind this pipeline.
    private static final int MAX_REQUESTS_PER_COMMAND = 256;
    private static final int MAX_REQUESTS = 1024;
    private static final long MAX_BYTES = 1 << 20;

    private final List<List<Request>> batches = new ArrayList<>(2);
    private final long sentAt;
    private long quietMillis;

    /** Takes requests from the head of the queue. */
    Pipeline(Deque<Request> queue, RestartGuard guard, long now) {
        sentAt = now;
        IdentityHashMap<Operation, List<Request>> open = new IdentityHashMap<>(4);
        long bytes = 0;
        for (int taken = 0; taken < MAX_REQUESTS && bytes < MAX_BYTES && !queue.isEmpty(); taken++) {
            Request request = queue.remove();
            request.sent = true;
            bytes += request.sizeInBytes();
            guard.noteLease(request.leaseMillis, now);
            List<Request> batch = request.alone ? null : open.get(request.operation);
            if (batch == null || batch.size() == MAX_REQUESTS_PER_COMMAND) {
                batch = new ArrayList<>();
                batches.add(batch);
                if (!request.alone) {
                    open.put(request.operation, batch);
                }
            }
            batch.add(request);
        }
    }

    void addCommands(List<byte[][]> commands, Set<Script> loaded, long quietMillis) {
        this.quietMillis = quietMillis;
        for (List<Request> batch : batches) {
            Operation operation = batch.get(0).operation;
            Script script = operation.script();
            commands.add(operation.command(batch, script == null || !loaded.add(script), quietMillis));
        }
    }

    /**
     * Answers the requests, and returns those that have to be sent again.
     *
     * @param mustBeQuiet whether the server is now known to be in its quiet time
     */
    List<Request> deliver(List<@Nullable Object> replies, Set<Script> loaded, boolean mustBeQuiet, String address) {
        List<Request> again = new ArrayList<>(0);
        for (int i = 0; i < batches.size(); i++) {
            List<Request> batch = batches.get(i);
            Operation operation = batch.get(0).operation;
            Object reply = replies.get(i);
            if (reply instanceof ErrorReply error && error.is("NOSCRIPT")) {
                loaded.remove(operation.script());
                again.addAll(batch);
            } else if (reply instanceof ErrorReply && batch.size() > 1) {
                batch.forEach(request -> request.alone = true);
                repeat(batch, again);
            } else if (reply instanceof ErrorReply error) {
                fail(batch.get(0), Failure.of(address, error));
            } else if (operation.grants() && mustBeQuiet && quietMillis == 0) {
                repeat(batch, again);
            } else if (reply instanceof List<?> results && results.size() == batch.size()) {
                for (int j = 0; j < batch.size(); j++) {
                    answer(batch.get(j), results.get(j), address);
                }
            } else {
                Failure garbled = Failure.of(address, new ErrorReply("its reply has an unexpected form"));
                batch.forEach(request -> fail(request, garbled));
            }
        }
        return again;
    }

    void failAll(Failure failure) {
        batches.forEach(batch -> batch.forEach(request -> fail(request, failure)));
    }

    static void fail(Request request, Failure failure) {
        boolean mayHaveRun = request.repeated && failure.kind() != Failure.Kind.REFUSED;
        request.callback.onFailure(mayHaveRun ? failure.as(Failure.Kind.UNKNOWN) : failure);
    }

    private void answer(Request request, @Nullable Object result, String address) {
        if (result instanceof ErrorReply error) {
            fail(request, Failure.of(address, error));
        } else {
            request.callback.onAnswer(new Reply(result, sentAt, request.repeated));
        }
    }

    private static void repeat(List<Request> batch, List<Request> again) {
        batch.forEach(request -> request.repeated = true);
        again.addAll(batch);
    }
}
