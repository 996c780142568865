package dev.leasehold.spring.internal;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Turns a value into text that is the same in every process. */
public final class KeyText {
    private static final ClassValue<Boolean> HAS_OWN_TEXT = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ClassUtils.getMethod(type, "toString").getDeclaringClass() != Object.class;
        }
    };

    private KeyText() {}

    /** Refuses the default {@code toString}, with which equal keys would silently get different names. */
    public static String of(Object value) {
        if (value instanceof Map<?, ?> map) {
            return of(map.entrySet());
        }
        if (value instanceof Map.Entry<?, ?> entry) {
            return element(entry.getKey()) + "=" + element(entry.getValue());
        }
        if (value instanceof Collection<?> elements) {
            return join(elements, KeyText::element);
        }
        if (!HAS_OWN_TEXT.get(value.getClass())) {
            throw new IllegalArgumentException(value.getClass().getTypeName()
                    + " has no toString of its own, so it cannot be part of a key: use one of its properties");
        }
        return value.toString();
    }

    /** Sorts a set, whose order can differ from one JVM to the next. */
    public static String join(Collection<?> elements, Function<@Nullable Object, String> text) {
        Stream<String> texts = elements.stream().map(text);
        return (elements instanceof Set ? texts.sorted() : texts).collect(joining(",", "[", "]"));
    }

    private static String element(@Nullable Object element) {
        return element == null ? "null" : of(element);
    }
}
