package dev.leasehold.bench.recovery;

import dev.leasehold.internal.runtime.Backoff;
import dev.leasehold.internal.transport.Address;
import dev.leasehold.internal.transport.Link;
import dev.leasehold.spi.Failure;
import dev.leasehold.spi.Subscriber;
import dev.leasehold.spi.support.Text;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A {@link Crowd} member's connections to one server. They are pooled, timed out and reopened as Jedis's are. */
@SuppressWarnings("FutureReturnValueIgnored") // Every failure closes the channel, which is watched.
final class NettyLink implements Link {
    private final EventLoop thread;
    private final Address address;
    private final Duration timeout;
    private final Set<Channel> channels = new HashSet<>();
    private final Deque<Connection> idle = new ArrayDeque<>();
    private boolean closed;

    NettyLink(EventLoop thread, Address address, Duration timeout) {
        this.thread = thread;
        this.address = address;
        this.timeout = timeout;
    }

    @Override
    public String address() {
        return address.toString();
    }

    @Override
    public void converse(Conversation conversation, boolean onThisThread) {
        thread.execute(() -> {
            Connection pooled = idle.poll();
            if (pooled != null) {
                pooled.begin(conversation, false);
            } else if (closed) {
                conversation.fail(new Failure(Failure.Kind.SUSPENDED, "the link is closed", null));
            } else {
                new Connection().open(conversation);
            }
        });
    }

    /** Each channel has a connection. That is one for each primary, as long as nobody waits for a lock. */
    @Override
    public void subscribe(byte[] channel, Subscriber subscriber) {
        thread.execute(() -> listen(channel, subscriber, 0));
    }

    @Override
    public void close() {
        thread.execute(() -> {
            closed = true;
            List.copyOf(channels).forEach(Channel::close);
        });
    }

    private void listen(byte[] name, Subscriber subscriber, int failures) {
        if (closed) {
            return;
        }
        ChannelFuture opening = connect(push -> {
            if (push instanceof List<?> parts && parts.get(2) instanceof byte[] message) {
                subscriber.onMessage(message);
            } else if (push instanceof List) {
                subscriber.onListening();
            }
        });
        byte[][] command = {Text.bytes(name[0] == '{' ? "SSUBSCRIBE" : "SUBSCRIBE"), name};
        opening.addListener(done -> Resp.write(opening.channel(), List.<byte[][]>of(command)));
        opening.channel().closeFuture().addListener(done -> {
            int inARow = opening.isSuccess() ? 1 : failures + 1;
            thread.schedule(() -> listen(name, subscriber, inARow), Backoff.millis(inARow), TimeUnit.MILLISECONDS);
        });
    }

    private ChannelFuture connect(Consumer<@Nullable Object> onReply) {
        ChannelFuture opening = new Bootstrap()
                .group(thread)
                .channel(NioSocketChannel.class)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) timeout.toMillis())
                .handler(new Resp(onReply))
                .connect(address.host(), address.port());
        channels.add(opening.channel());
        opening.channel().closeFuture().addListener(done -> channels.remove(opening.channel()));
        return opening;
    }

    private final class Connection {
        private final ChannelFuture opening = connect(this::onReply);
        private final Channel channel = opening.channel();
        private List<@Nullable Object> replies = new ArrayList<>();
        private int expected;
        private @Nullable Conversation conversation;
        private @Nullable Future<?> deadline;

        void open(Conversation first) {
            opening.addListener(done -> {
                if (done.isSuccess()) {
                    begin(first, true);
                    channel.closeFuture().addListener(ended -> onClosed());
                } else {
                    first.fail(new Failure(Failure.Kind.NOT_RUN, "No connection to " + address, done.cause()));
                }
            });
        }

        void begin(Conversation next, boolean isNew) {
            conversation = next;
            send(next, next.open(isNew));
        }

        private void send(Conversation current, List<byte[][]> commands) {
            if (!commands.isEmpty()) {
                replies = new ArrayList<>();
                expected = commands.size();
                deadline = thread.schedule(() -> channel.close(), timeout.toNanos(), TimeUnit.NANOSECONDS);
                Resp.write(channel, commands);
                return;
            }
            conversation = null;
            if (current.distrustsConnection()) {
                channel.close();
            } else {
                idle.push(this);
            }
            current.onReleased();
        }

        private void onReply(@Nullable Object reply) {
            replies.add(reply);
            if (replies.size() == expected && conversation != null && deadline != null) {
                deadline.cancel(false);
                send(conversation, conversation.next(replies, true));
            }
        }

        private void onClosed() {
            idle.remove(this);
            if (conversation != null) {
                conversation.fail(new Failure(Failure.Kind.UNKNOWN, "The connection to " + address + " failed", null));
                conversation = null;
            }
        }
    }
}
