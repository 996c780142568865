package dev.leasehold.spring.internal.lock;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** What a locked method may return, and what it returns when skipped. */
final class ReturnTypes {
    /** Their work goes on after the return, and would run with no lock. */
    private static final Set<String> UNFINISHED = Set.of(
            "java.util.concurrent.Future",
            "java.util.concurrent.Callable",
            "java.util.concurrent.Flow$Publisher",
            "java.util.stream.BaseStream",
            "org.reactivestreams.Publisher",
            "kotlinx.coroutines.Deferred",
            "kotlinx.coroutines.flow.Flow",
            "io.reactivex.rxjava3.core.CompletableSource",
            "io.reactivex.rxjava3.core.MaybeSource",
            "io.reactivex.rxjava3.core.ObservableSource",
            "io.reactivex.rxjava3.core.SingleSource",
            "io.smallrye.mutiny.Uni",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask",
            "org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter",
            "org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody");

    private static final Map<Class<?>, Object> SKIPPED = Map.of(
            boolean.class, false,
            Boolean.class, false,
            Optional.class, Optional.empty(),
            OptionalInt.class, OptionalInt.empty(),
            OptionalLong.class, OptionalLong.empty(),
            OptionalDouble.class, OptionalDouble.empty());

    private static final ClassValue<Boolean> IS_UNFINISHED = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return ancestry(type).map(Class::getName).anyMatch(UNFINISHED::contains);
        }
    };

    private ReturnTypes() {}

    static boolean isFuture(Class<?> type) {
        return type == CompletableFuture.class || type == CompletionStage.class;
    }

    static void check(Method method) {
        if (KotlinDetector.isSuspendingFunction(method)) {
            throw new IllegalArgumentException("a suspending function is not supported: return a CompletableFuture");
        }
        if (!isFuture(method.getReturnType())) {
            checkFinished(method.getReturnType());
        }
    }

    static void checkFinished(Class<?> type) {
        if (IS_UNFINISHED.get(type) || CompletionStage.class.isAssignableFrom(type)) {
            throw new IllegalArgumentException("the return type " + type.getName() + " is not supported, because its"
                    + " work would outlast the lock: declare a finished value, CompletableFuture or CompletionStage");
        }
    }

    /** For a method that returns a future, the value to complete it with. */
    static @Nullable Object whenSkipped(Method method) {
        Class<?> type = isFuture(method.getReturnType())
                ? ResolvableType.forMethodReturnType(method).getGeneric().toClass()
                : method.getReturnType();
        if (type.isPrimitive() && type != void.class && type != boolean.class) {
            throw new IllegalArgumentException(
                    "SKIP has no " + type + " to return: declare void, boolean, an Optional or "
                            + ClassUtils.resolvePrimitiveIfNecessary(type).getSimpleName());
        }
        return SKIPPED.get(type);
    }

    private static Stream<Class<?>> ancestry(Class<?> type) {
        Stream<Class<?>> parents =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()));
        return Stream.concat(Stream.of(type), parents.flatMap(ReturnTypes::ancestry));
    }
}
