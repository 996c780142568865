package dev.leasehold.spring.internal.lock;

import dev.leasehold.LockClient;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Fails the start on a bad annotation, and has beans with locked methods destroyed before the client. */
public final class LockedBeans implements BeanPostProcessor {
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private final Map<Class<?>, List<LockedMethod>> checked = new ConcurrentHashMap<>();

    public LockedBeans(ConfigurableListableBeanFactory beans, Environment environment) {
        this.beans = beans;
        this.environment = environment;
    }

    @Override
    public Object postProcessBeforeInitialization(Object bean, String beanName) {
        List<LockedMethod> methods = checked.computeIfAbsent(ClassUtils.getUserClass(bean), this::check);
        if (!methods.isEmpty() && beans.containsBeanDefinition(beanName)) {
            for (String client : beans.getBeanNamesForType(LockClient.class, false, false)) {
                beans.registerDependentBean(client, beanName);
            }
        }
        return bean;
    }

    private List<LockedMethod> check(Class<?> type) {
        // A JDK proxy's methods are final, but are called through its interfaces.
        Stream<Class<?>> declaring = Proxy.isProxyClass(type) ? Stream.of(type.getInterfaces()) : Stream.of(type);
        return declaring
                .flatMap(each -> Stream.of(
                        ReflectionUtils.getUniqueDeclaredMethods(each, ReflectionUtils.USER_DECLARED_METHODS)))
                .filter(method -> LockedMethod.annotationOn(method).isPresent())
                .map(method -> new LockedMethod(method, environment))
                .toList();
    }
}
