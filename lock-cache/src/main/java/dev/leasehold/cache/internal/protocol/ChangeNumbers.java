package dev.leasehold.cache.internal.protocol;

import dev.leasehold.spi.Callback;
import dev.leasehold.spi.Operation;
import dev.leasehold.spi.Reply;
import dev.leasehold.spi.support.Text;
import java.util.function.BiFunction;

/**
 * Lets a put be stored in one round trip, though a late copy of it must not undo a later change.
 *
 * <p>Redis numbers a shard's changes, and keeps the latest number for each bucket of keys. A put carries the generation
 * and the number of a change that was acknowledged before it began. It is stored at once only if the generation is the
 * same and its bucket has no higher number. A copy of it fails that test, and so does a put that a later change has
 * overtaken. Those get no further than taking the key's lease, which only a caller that is still waiting can use.
 *
 * <p>The numbers are in the generation's own key, so whatever loses them also changes the generation. No clock is involved.
 */
final class ChangeNumbers {
    /** One script's operations, with the generation's key and without it. */
    record Change(Operation numbered, Operation unnumbered) {}

    private final Generation generation;
    private final byte[] channel;
    private long knownGeneration;
    private long knownNumber;

    ChangeNumbers(Generation generation, byte[] channel) {
        this.generation = generation;
        this.channel = channel;
    }

    /** {@code operation} gets the shared keys and arguments that {@code cache-number.lua} describes. */
    Change change(BiFunction<byte[][], byte[][], Operation> operation) {
        return new Change(
                operation.apply(new byte[][] {generation.key}, new byte[][] {channel, Text.bytes(1)}),
                operation.apply(Shard.NONE, new byte[][] {channel, Text.bytes(0)}));
    }

    long knownGeneration() {
        return knownGeneration;
    }

    long knownNumber() {
        return knownNumber;
    }

    /** Takes the result of an acknowledged change. */
    void learn(long itsGeneration, long number) {
        knownGeneration = itsGeneration;
        knownNumber = number;
    }

    /** One attempt, which answers as {@link Generation#change} does. */
    void send(Change change, byte[][] keys, byte[][] args, Callback<Reply> callback) {
        generation.changeBeside(change.numbered, change.unnumbered, keys, args, reply -> true, callback);
    }
}
