package dev.leasehold.testkit.sim.internal.redis;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.function.Function;
import org.luaj.vm2.Buffer;
import org.luaj.vm2.Globals;
import org.luaj.vm2.LuaError;
import org.luaj.vm2.LuaString;
import org.luaj.vm2.LuaTable;
import org.luaj.vm2.LuaValue;
import org.luaj.vm2.Varargs;
import org.luaj.vm2.lib.BaseLib;
import org.luaj.vm2.lib.PackageLib;
import org.luaj.vm2.lib.StringLib;
import org.luaj.vm2.lib.TableLib;
import org.luaj.vm2.lib.VarArgFunction;
import org.luaj.vm2.lib.jse.JseMathLib;

/** The part of Lua's library that Redis offers, with LuaJ's differences from Lua 5.1 mended. */
final class LuaLibrary {
    private static final List<String> OFFERED = List.of(
            "assert",
            "error",
            "ipairs",
            "math",
            "next",
            "pairs",
            "pcall",
            "select",
            "string",
            "table",
            "tonumber",
            "tostring",
            "type");

    private LuaLibrary() {}

    static LuaTable globals() {
        Globals all = new Globals();
        List.of(new BaseLib(), new PackageLib(), new TableLib(), new StringLib(), new JseMathLib())
                .forEach(all::load);
        LuaTable globals = new LuaTable();
        OFFERED.forEach(name -> globals.set(name, all.get(name)));
        globals.set("unpack", all.get("table").get("unpack"));
        LuaValue format = all.get("string").get("format");
        all.get("string").set("format", function(args -> format(format, args)));

        LuaTable strict = new LuaTable();
        LuaValue refuse = function(args -> {
            throw new LuaError("Script attempted to access nonexistent global variable '" + args.arg(2) + "'");
        });
        strict.set(LuaValue.INDEX, refuse);
        strict.set(LuaValue.NEWINDEX, refuse);
        globals.setmetatable(strict);
        return globals;
    }

    static LuaValue function(Function<Varargs, LuaValue> body) {
        return new VarArgFunction() {
            @Override
            public Varargs invoke(Varargs args) {
                return body.apply(args);
            }
        };
    }

    /** LuaJ ignores the precision of {@code %f}. Other conversions are left to it. */
    private static LuaValue format(LuaValue builtIn, Varargs args) {
        LuaString pattern = args.checkstring(1);
        Buffer out = new Buffer();
        int argument = 2;
        int next = 0;
        while (next < pattern.length()) {
            int start = next++;
            if (pattern.luaByte(start) != '%' || pattern.luaByte(next++) == '%') {
                out.append((byte) pattern.luaByte(start));
                continue;
            }
            while (!Character.isLetter(pattern.luaByte(next - 1))) {
                next++;
            }
            LuaValue value = args.arg(argument++);
            if (pattern.luaByte(next - 1) == 'f') {
                int digits = pattern.luaByte(start + 1) == '.' ? pattern.luaByte(start + 2) - '0' : 6;
                out.append(new BigDecimal(value.checkdouble())
                        .setScale(digits, RoundingMode.HALF_EVEN)
                        .toPlainString());
            } else {
                out.append(builtIn.call(pattern.substring(start, next), value).checkstring());
            }
        }
        return out.tostring();
    }
}
