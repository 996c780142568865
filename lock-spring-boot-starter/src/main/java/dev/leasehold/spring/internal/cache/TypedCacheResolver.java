package dev.leasehold.spring.internal.cache;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperationInvocationContext;
import org.springframework.cache.interceptor.CacheResolver;
import org.springframework.cache.interceptor.SimpleCacheResolver;
import org.springframework.core.MethodClassKey;
import org.springframework.core.ResolvableType;

/** Tells our caches the return type of the method that is using them, which {@link Cache} has no place for. */
public final class TypedCacheResolver implements CacheResolver {
    /** Spring caches what these hold. */
    private static final Set<String> WRAPPERS =
            Set.of("java.util.Optional", "java.util.concurrent.CompletableFuture", "reactor.core.publisher.Mono");

    private final CacheResolver original;
    private final Map<MethodClassKey, ValueType> types = new ConcurrentHashMap<>();

    private TypedCacheResolver(CacheResolver original) {
        this.original = original;
    }

    public static void install(CacheAspectSupport aspect, Supplier<CacheManager> manager) {
        CacheResolver original = aspect.getCacheResolver();
        aspect.setCacheResolver(
                new TypedCacheResolver(original != null ? original : new SimpleCacheResolver(manager.get())));
    }

    @Override
    public Collection<? extends Cache> resolveCaches(CacheOperationInvocationContext<?> call) {
        Class<?> target = AopProxyUtils.ultimateTargetClass(call.getTarget());
        ValueType type = types.computeIfAbsent(
                new MethodClassKey(call.getMethod(), target), key -> cachedType(call.getMethod(), target));
        return original.resolveCaches(call).stream()
                .map(cache -> cache instanceof SpringCache ours ? ours.declaring(type) : cache)
                .toList();
    }

    private static ValueType cachedType(Method method, Class<?> target) {
        ResolvableType type = ResolvableType.forMethodReturnType(method, target);
        if (type.toClass().getName().equals("reactor.core.publisher.Flux")) {
            return ValueType.of(ResolvableType.forClassWithGenerics(List.class, type.getGeneric()));
        }
        return ValueType.of(WRAPPERS.contains(type.toClass().getName()) ? type.getGeneric() : type);
    }
}
