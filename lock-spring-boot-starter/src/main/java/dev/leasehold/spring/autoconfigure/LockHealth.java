package dev.leasehold.spring.autoconfigure;

import dev.leasehold.LockClient;
import dev.leasehold.LockListener;
import dev.leasehold.LockUnavailableException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Asks Redis about a lock for each health check, and adds what the client knows of each server. */
final class LockHealth implements LockListener {
    private static final String PROBE = "leasehold:health";

    private final Map<String, String> nodes = new ConcurrentHashMap<>();

    @Override
    public void nodeChanged(String address, boolean reachable) {
        nodes.put(address, reachable ? "UP" : "DOWN");
    }

    @Override
    public void nodeRetired(String address) {
        nodes.remove(address);
    }

    /** Implements whichever {@code HealthIndicator} this version of Boot has. */
    <T> T indicator(Class<T> indicatorType, LockClient client) {
        InvocationHandler handler = (proxy, method, arguments) -> switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "Leasehold's health indicator";
            default ->
                method.isDefault()
                        ? InvocationHandler.invokeDefault(proxy, method, arguments)
                        : check(client, method.getReturnType());
        };
        return indicatorType.cast(
                Proxy.newProxyInstance(indicatorType.getClassLoader(), new Class<?>[] {indicatorType}, handler));
    }

    private Object check(LockClient client, Class<?> healthType) throws ReflectiveOperationException {
        Map<String, Object> details = new LinkedHashMap<>();
        try {
            client.inspect(PROBE);
        } catch (LockUnavailableException | IllegalStateException e) {
            details.put("error", String.valueOf(e.getMessage()));
        }
        Object builder = healthType.getMethod(details.isEmpty() ? "up" : "down").invoke(null);
        details.put("nodes", new TreeMap<>(nodes));
        builder.getClass().getMethod("withDetails", Map.class).invoke(builder, details);
        return builder.getClass().getMethod("build").invoke(builder);
    }
}
