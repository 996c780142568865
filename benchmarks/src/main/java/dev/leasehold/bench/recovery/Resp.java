package dev.leasehold.bench.recovery;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.leasehold.internal.transport.ErrorReply;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ReplayingDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Redis's wire format for a {@link NettyLink}. */
@SuppressWarnings("FutureReturnValueIgnored") // Every failure closes the channel.
final class Resp extends ReplayingDecoder<Void> {
    private final Consumer<@Nullable Object> onReply;

    Resp(Consumer<@Nullable Object> onReply) {
        this.onReply = onReply;
    }

    static void write(Channel channel, List<byte[][]> commands) {
        ByteBuf out = channel.alloc().buffer();
        for (byte[][] command : commands) {
            out.writeCharSequence("*" + command.length + "\r\n", UTF_8);
            for (byte[] word : command) {
                out.writeCharSequence("$" + word.length + "\r\n", UTF_8);
                out.writeBytes(word).writeByte('\r').writeByte('\n');
            }
        }
        channel.writeAndFlush(out);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        onReply.accept(read(in));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private static @Nullable Object read(ByteBuf in) {
        byte type = in.readByte();
        StringBuilder text = new StringBuilder();
        for (byte next = in.readByte(); next != '\r'; next = in.readByte()) {
            text.append((char) next);
        }
        in.skipBytes(1);
        String line = text.toString();
        if (type == '+' || type == '-') {
            return type == '+' ? line.getBytes(UTF_8) : new ErrorReply(line);
        }
        long number = Long.parseLong(line);
        if (type == ':') {
            return number;
        } else if (number < 0) {
            return null;
        } else if (type == '$') {
            byte[] bytes = new byte[(int) number];
            in.readBytes(bytes).skipBytes(2);
            return bytes;
        }
        List<@Nullable Object> elements = new ArrayList<>();
        while (elements.size() < number) {
            elements.add(read(in));
        }
        return elements;
    }
}
