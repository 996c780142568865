package dev.leasehold.testkit.sim.internal.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.leasehold.internal.redis.ErrorReply;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.luaj.vm2.LuaClosure;
import org.luaj.vm2.LuaError;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Prototype;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.compiler.LuaC;

/** Runs scripts as Redis does, and converts values by its rules. Each thread has one, shared by all its models. */
final class Lua {
    private static final ThreadLocal<Lua> INSTANCES = ThreadLocal.withInitial(Lua::new);
    private static final LuaString KEYS = LuaValue.valueOf("KEYS");
    private static final LuaString ARGV = LuaValue.valueOf("ARGV");
    private static final LuaString OK = LuaValue.valueOf("ok");
    private static final LuaString ERR = LuaValue.valueOf("err");

    private final LuaTable globals = LuaLibrary.globals();
    // Clients send the same array each time, which saves hashing it.
    private final Map<byte[], Script> byArray = new WeakHashMap<>();
    private final Map<String, Script> bySha = new HashMap<>();
    private @Nullable RedisModel current;

    record Script(String sha, Prototype code) {}

    private Lua() {
        LuaTable redis = new LuaTable();
        redis.set("call", LuaLibrary.function(this::call));
        redis.set("pcall", LuaLibrary.function(this::protectedCall));
        redis.set("error_reply", LuaLibrary.function(args -> tagged(ERR, args.arg1())));
        redis.set("status_reply", LuaLibrary.function(args -> tagged(OK, args.arg1())));
        redis.set("sha1hex", LuaLibrary.function(args -> toLua(sha(bytes(args.checkstring(1))))));
        globals.rawset("redis", redis);
    }

    static Lua ofThisThread() {
        return INSTANCES.get();
    }

    Script compile(byte[] source) {
        return byArray.computeIfAbsent(
                source,
                array -> bySha.computeIfAbsent(sha(array), sha -> {
                    try {
                        return new Script(sha, LuaC.instance.compile(new ByteArrayInputStream(array), "user_script"));
                    } catch (LuaError e) {
                        throw new Command.Refusal("ERR Error compiling script: " + e.getMessage());
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                }));
    }

    /** {@code command} is a whole EVAL or EVALSHA. */
    @Nullable
    Object run(Script script, RedisModel redis, byte[][] command) {
        int firstArgument = 3 + (int) Words.parseInteger(Words.text(command[2]));
        globals.rawset(KEYS, table(command, 3, firstArgument));
        globals.rawset(ARGV, table(command, firstArgument, command.length));
        current = redis;
        try {
            return toWire(new LuaClosure(script.code(), globals).call());
        } catch (LuaError e) {
            throw e.getCause() instanceof Command.Refusal refusal
                    ? refusal
                    : new Command.Refusal("ERR " + e.getMessage());
        } finally {
            current = null;
        }
    }

    private LuaValue call(Varargs args) {
        String[] words = new String[args.narg()];
        for (int i = 0; i < words.length; i++) {
            LuaValue word = args.arg(i + 1);
            if (word instanceof LuaString text) {
                words[i] = new String(text.m_bytes, text.m_offset, text.m_length, ISO_8859_1);
            } else if (word.type() == LuaValue.TNUMBER) {
                words[i] = Words.format(word.todouble());
            } else {
                throw new Command.Refusal("ERR Lua redis lib command arguments must be strings or integers");
            }
        }
        return toLua(Objects.requireNonNull(current).call(words));
    }

    private LuaValue protectedCall(Varargs args) {
        try {
            return call(args);
        } catch (Command.Refusal refusal) {
            return tagged(ERR, toLua(refusal.getMessage()));
        }
    }

    private static LuaValue toLua(@Nullable Object reply) {
        if (reply instanceof String text) {
            return LuaString.valueUsing(Words.bytes(text));
        } else if (reply instanceof Long number) {
            return LuaValue.valueOf(number.doubleValue());
        } else if (reply instanceof Command.Status status) {
            return tagged(OK, toLua(status.text()));
        } else if (reply instanceof List<?> list) {
            LuaTable table = new LuaTable(list.size(), 0);
            for (int i = 0; i < list.size(); i++) {
                table.rawset(i + 1, toLua(list.get(i)));
            }
            return table;
        }
        return LuaValue.FALSE;
    }

    private static @Nullable Object toWire(LuaValue value) {
        if (value instanceof LuaString text) {
            return bytes(text);
        } else if (value.type() == LuaValue.TNUMBER) {
            return (long) value.todouble();
        } else if (!value.istable()) {
            return value.toboolean() ? (Object) 1L : null;
        } else if (value.rawget(ERR) instanceof LuaString error) {
            return new ErrorReply(error.tojstring());
        } else if (value.rawget(OK) instanceof LuaString status) {
            return bytes(status);
        }
        List<@Nullable Object> items = new ArrayList<>(4);
        for (int i = 1; !value.rawget(i).isnil(); i++) {
            items.add(toWire(value.rawget(i)));
        }
        return items;
    }

    private static LuaTable table(byte[][] words, int from, int to) {
        LuaTable table = new LuaTable(to - from, 0);
        for (int i = from; i < to; i++) {
            table.rawset(i - from + 1, LuaString.valueUsing(words[i]));
        }
        return table;
    }

    private static LuaTable tagged(LuaString tag, LuaValue text) {
        LuaTable table = new LuaTable(0, 1);
        table.rawset(tag, text);
        return table;
    }

    private static byte[] bytes(LuaString text) {
        return Arrays.copyOfRange(text.m_bytes, text.m_offset, text.m_offset + text.m_length);
    }

    private static String sha(byte[] source) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-1").digest(source));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
