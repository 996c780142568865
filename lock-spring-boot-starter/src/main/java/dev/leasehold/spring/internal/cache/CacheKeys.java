package dev.leasehold.spring.internal.cache;

import dev.leasehold.spring.internal.KeyText;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.cache.interceptor.SimpleKey;
import org.springframework.util.ObjectUtils;

/** Spring's cache keys as text. Parts are quoted, so that ("a, b", "c") never gets the entry of ("a", "b, c"). */
final class CacheKeys {
    private CacheKeys() {}

    static String of(Object key) {
        Collection<?> parts = partsOf(key);
        if (parts != null) {
            return KeyText.join(parts, CacheKeys::part);
        }
        String text = KeyText.of(key);
        return text.startsWith("[") || text.startsWith("\"") ? quote(text) : text;
    }

    private static String part(@Nullable Object part) {
        if (part == null) {
            return "null";
        }
        return partsOf(part) != null ? of(part) : quote(KeyText.of(part));
    }

    private static @Nullable Collection<?> partsOf(Object key) {
        if (key instanceof SimpleKey) {
            // It has no getter.
            return partsOf(Objects.requireNonNull(new DirectFieldAccessor(key).getPropertyValue("params")));
        }
        if (key.getClass().isArray()) {
            return Arrays.asList(ObjectUtils.toObjectArray(key));
        }
        if (key instanceof Map<?, ?> map) {
            return map.entrySet();
        }
        if (key instanceof Map.Entry<?, ?> entry) {
            return Arrays.asList(entry.getKey(), entry.getValue());
        }
        if (key instanceof Record) {
            List<@Nullable Object> parts =
                    new ArrayList<>(List.of(key.getClass().getSimpleName()));
            for (RecordComponent component : key.getClass().getRecordComponents()) {
                parts.add(new DirectFieldAccessor(key).getPropertyValue(component.getName()));
            }
            return parts;
        }
        return key instanceof Collection<?> parts ? parts : null;
    }

    private static String quote(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
