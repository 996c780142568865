package dev.leasehold.spring.internal.cache;

import dev.leasehold.cache.Codec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * What a Spring cache stores: a version byte and one item. An item is a tag, then nothing for {@code null}; a count
 * and items for {@code list}, {@code set} and {@code map}; or for a class name, a length and JSON.
 */
public final class EntryFormat {
    private static final int VERSION = 1;
    private static final int MAX_NESTING = 100;

    private final TrustedClasses classes;
    private final Function<Type, Codec<Object>> json;
    private final Map<ValueType, Codec<Object>> codecs = new ConcurrentHashMap<>();

    public EntryFormat(List<String> trustedPackages, @Nullable ClassLoader loader) {
        classes = new TrustedClasses(trustedPackages, loader);
        json = Json.codecs(loader);
    }

    /** Refuses a value that could not be read back, so that the first call fails and not a later one. */
    byte[] encode(@Nullable Object value, ValueType declared) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(VERSION);
            write(out, value, declared, 0);
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "Cannot cache a " + ClassUtils.getDescriptiveType(value) + ": " + e.getMessage(), e);
        }
        return bytes.toByteArray();
    }

    @Nullable
    Object decode(byte[] entry, ValueType declared) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(entry));
        if (in.readByte() != VERSION) {
            throw new IOException("its format is unknown");
        }
        return read(in, declared, 0);
    }

    private void write(DataOutputStream out, @Nullable Object value, ValueType declared, int depth) throws IOException {
        checkNesting(depth);
        if (value == null) {
            out.writeUTF("null");
        } else if (value instanceof Map<?, ?> map && mayBecome(LinkedHashMap.class, value, declared)) {
            out.writeUTF("map");
            out.writeInt(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                write(out, entry.getKey(), declared.argument(0), depth + 1);
                write(out, entry.getValue(), declared.argument(1), depth + 1);
            }
        } else if (value instanceof Collection<?> elements
                && mayBecome(value instanceof Set ? LinkedHashSet.class : ArrayList.class, value, declared)) {
            out.writeUTF(value instanceof Set ? "set" : "list");
            out.writeInt(elements.size());
            for (Object element : elements) {
                write(out, element, declared.argument(0), depth + 1);
            }
        } else {
            writeJson(out, value, declared);
        }
    }

    private boolean mayBecome(Class<?> standard, Object value, ValueType declared) {
        return declared.accepts(standard)
                && !(declared.equals(ValueType.ANY)
                        && classes.isTrusted(value.getClass().getName()));
    }

    private void writeJson(DataOutputStream out, Object value, ValueType declared) throws IOException {
        String tag = classToName(value, declared).getTypeName();
        ValueType type = classes.resolve(tag, declared);
        byte[] bytes = codec(type).encode(value);
        Object copy = codec(type).decode(bytes);
        if (type.isVague() && !value.equals(copy)) {
            throw new IOException("it would not come back the same: declare the type arguments of " + tag);
        }
        out.writeUTF(tag);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    /** The JDK's own subclasses, such as the one behind a ZoneId or a SortedSet, are not API. */
    private Class<?> classToName(Object value, ValueType declared) {
        Class<?> actual =
                value instanceof Enum<?> constant ? constant.getDeclaringClass() : ClassUtils.getUserClass(value);
        if (!actual.getName().startsWith("java.")) {
            return actual;
        }
        Class<?> visible = Modifier.isPublic(actual.getModifiers()) ? actual : actual.getSuperclass();
        return classes.isTrusted(visible.getName()) || declared.equals(ValueType.ANY) ? visible : declared.raw();
    }

    private @Nullable Object read(DataInputStream in, ValueType declared, int depth) throws IOException {
        checkNesting(depth);
        String tag = in.readUTF();
        if (tag.equals("null")) {
            return null;
        }
        int size = in.readInt();
        Object value = switch (tag) {
            case "map" -> readMap(in, size, declared, depth + 1);
            case "list" -> readInto(new ArrayList<>(), in, size, declared, depth + 1);
            case "set" -> readInto(new LinkedHashSet<>(), in, size, declared, depth + 1);
            default -> codec(classes.resolve(tag, declared)).decode(in.readNBytes(size));
        };
        if (!declared.raw().isInstance(value)) {
            throw new IOException("a " + tag + " is not a " + declared.raw().getTypeName());
        }
        return value;
    }

    private Object readMap(DataInputStream in, int size, ValueType declared, int depth) throws IOException {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int i = 0; i < size; i++) {
            map.put(read(in, declared.argument(0), depth), read(in, declared.argument(1), depth));
        }
        return map;
    }

    private Object readInto(
            Collection<@Nullable Object> elements, DataInputStream in, int size, ValueType declared, int depth)
            throws IOException {
        for (int i = 0; i < size; i++) {
            elements.add(read(in, declared.argument(0), depth));
        }
        return elements;
    }

    private Codec<Object> codec(ValueType type) {
        return codecs.computeIfAbsent(type, key -> json.apply(key.toType()));
    }

    private static void checkNesting(int depth) throws IOException {
        if (depth > MAX_NESTING) {
            throw new IOException("its collections are nested more than " + MAX_NESTING + " deep");
        }
    }
}
