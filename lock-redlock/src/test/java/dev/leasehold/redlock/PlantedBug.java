package dev.leasehold.redlock;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.redis.Failure;
import dev.leasehold.internal.redis.Link;
import dev.leasehold.internal.redis.Subscriber;
import java.util.List;
import java.util.Map;

/** A mistake that the properties must catch, made by editing the scripts on their way to a node. */
enum PlantedBug {
    NO_WRITE_BACK(Map.of("results[i] = raise(ARGV[2 * n + i], ARGV[3 * n + i])", "results[i] = 0")),
    NO_OWNER_CHECK(Map.of("elseif results[i] ~= ARGV[i] then", "elseif false then")),
    NO_SIT_OUT(Map.of("now - marker.since", "1e9", "math.max(since + wait - now, 0)", "0"));

    @SuppressWarnings("ImmutableEnumChecker") // Map.of is immutable.
    private final Map<String, String> edits;

    PlantedBug(Map<String, String> edits) {
        this.edits = edits;
    }

    Link plantIn(Link link) {
        return new Link() {
            @Override
            public String address() {
                return link.address();
            }

            @Override
            public void converse(Conversation conversation, boolean onThisThread) {
                link.converse(edited(conversation), onThisThread);
            }

            @Override
            public void subscribe(byte[] channel, Subscriber subscriber) {
                link.subscribe(channel, subscriber);
            }

            @Override
            public void close() {
                link.close();
            }
        };
    }

    private Link.Conversation edited(Link.Conversation conversation) {
        return new Link.Conversation() {
            @Override
            public List<byte[][]> open(boolean newConnection) {
                return edit(conversation.open(newConnection));
            }

            @Override
            public List<byte[][]> next(List<Object> replies, boolean mayKeepThread) {
                return edit(conversation.next(replies, mayKeepThread));
            }

            @Override
            public void fail(Failure failure) {
                conversation.fail(failure);
            }

            @Override
            public boolean distrustsConnection() {
                return conversation.distrustsConnection();
            }
        };
    }

    /** An edited script has another hash, so the node never knows the original, and the client sends it each time. */
    private List<byte[][]> edit(List<byte[][]> commands) {
        for (byte[][] command : commands) {
            if (Text.string(command[0]).equals("EVAL")) {
                edits.forEach((from, to) ->
                        command[1] = Text.bytes(Text.string(command[1]).replace(from, to)));
            }
        }
        return commands;
    }
}
