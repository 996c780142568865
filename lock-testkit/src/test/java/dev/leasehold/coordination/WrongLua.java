package dev.leasehold.coordination;

import dev.leasehold.internal.Text;
import dev.leasehold.internal.redis.Link;
import dev.leasehold.testkit.sim.internal.Topology;
import dev.leasehold.testkit.sim.internal.World;
import java.lang.reflect.Proxy;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** A simulated standalone server whose clients send scripts with one piece of text replaced. */
final class WrongLua {
    private final String right;
    private final String wrong;
    private final Map<String, byte[]> sourcesBySha = new HashMap<>();

    WrongLua(String right, String wrong) {
        this.right = right;
        this.wrong = wrong;
    }

    Topology topology(World world) {
        String address = world.addServer("redis").address();
        return (environment, settings, links) ->
                Topology.clientOf(environment, settings, rewriting(Link.class, links.apply(address)));
    }

    private <T> T rewriting(Class<T> type, T target) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            if (args != null && args[0] instanceof Link.Conversation conversation) {
                args[0] = rewriting(Link.Conversation.class, conversation);
            }
            Object result = method.invoke(target, args);
            if (result instanceof List<?> commands) {
                for (Object command : commands) {
                    rewrite((byte[][]) command);
                }
            }
            return result;
        }));
    }

    private void rewrite(byte[][] command) throws Exception {
        String script = Text.string(command[1]);
        if (script.contains(right)) {
            byte[] sha = MessageDigest.getInstance("SHA-1").digest(command[1]);
            command[1] = sourcesBySha.computeIfAbsent(
                    HexFormat.of().formatHex(sha), key -> Text.bytes(script.replace(right, wrong)));
        } else if (sourcesBySha.containsKey(script)) {
            command[0] = Text.bytes("EVAL");
            command[1] = sourcesBySha.get(script);
        }
    }
}
