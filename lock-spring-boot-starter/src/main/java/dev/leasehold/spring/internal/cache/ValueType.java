package dev.leasehold.spring.internal.cache;

import java.lang.reflect.Type;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A class with its type arguments, in which whatever is not known is {@code Object}. */
record ValueType(Class<?> raw, List<ValueType> arguments) {
    static final ValueType ANY = of(Object.class);

    /** Ends types that refer to themselves, such as a raw {@code Comparable} bound. */
    private static final int MAX_DEPTH = 8;

    static ValueType of(Class<?> type) {
        return of(ResolvableType.forClass(type));
    }

    static ValueType of(ResolvableType type) {
        return of(type, MAX_DEPTH);
    }

    private static ValueType of(ResolvableType type, int depth) {
        if (depth == 0) {
            return new ValueType(Object.class, List.of());
        }
        return new ValueType(
                ClassUtils.resolvePrimitiveIfNecessary(type.toClass()),
                Stream.of(type.getGenerics())
                        .map(argument -> of(argument, depth - 1))
                        .toList());
    }

    boolean accepts(Class<?> type) {
        return raw.isAssignableFrom(type);
    }

    /** Whether JSON of this type says nothing of some of its content's classes. */
    boolean isVague() {
        return raw == Object.class || arguments.stream().anyMatch(ValueType::isVague);
    }

    /** For a collection of the JDK's, whose first arguments are those of its elements, or its keys and values. */
    ValueType argument(int index) {
        return index < arguments.size() ? arguments.get(index) : ANY;
    }

    /** Carries the arguments over to a subclass that passes its own on, as from {@code Result<T>} to {@code Ok<T>}. */
    ValueType narrowedTo(Class<?> subclass) {
        if (subclass == raw) {
            return this;
        }
        if (subclass.getTypeParameters().length == arguments.size()) {
            ValueType candidate = new ValueType(subclass, arguments);
            if (of(candidate.resolvable().as(raw)).equals(this)) {
                return candidate;
            }
        }
        return of(subclass);
    }

    Type toType() {
        return resolvable().getType();
    }

    private ResolvableType resolvable() {
        return arguments.isEmpty()
                ? ResolvableType.forClass(raw)
                : ResolvableType.forClassWithGenerics(
                        raw, arguments.stream().map(ValueType::resolvable).toArray(ResolvableType[]::new));
    }
}
