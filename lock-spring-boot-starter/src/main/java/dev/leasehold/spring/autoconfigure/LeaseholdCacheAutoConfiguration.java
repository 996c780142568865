package dev.leasehold.spring.autoconfigure;

import dev.leasehold.LockClient;
import dev.leasehold.cache.CacheMetrics;
import dev.leasehold.spring.internal.cache.EntryFormat;
import dev.leasehold.spring.internal.cache.GuardedCacheManager;
import dev.leasehold.spring.internal.cache.TypedCacheResolver;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.cache.CacheManager;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** A {@link CacheManager} over guarded caches, for an application that asks for it and has none of its own. */
@AutoConfiguration(
        after = LeaseholdAutoConfiguration.class,
        beforeName = {
            "org.springframework.boot.cache.autoconfigure.CacheAutoConfiguration",
            "org.springframework.boot.autoconfigure.cache.CacheAutoConfiguration"
        })
@ConditionalOnBooleanProperty("leasehold.cache.enabled")
@ConditionalOnMissingBean(CacheManager.class)
@EnableConfigurationProperties(LeaseholdCacheProperties.class)
public final class LeaseholdCacheAutoConfiguration {
    @Bean
    GuardedCacheManager cacheManager(
            ApplicationContext context,
            LockClient locks,
            LeaseholdProperties client,
            LeaseholdCacheProperties properties) {
        List<String> trusted = new ArrayList<>(properties.trustedPackages());
        if (AutoConfigurationPackages.has(context)) {
            trusted.addAll(AutoConfigurationPackages.get(context));
        }
        EntryFormat format = new EntryFormat(trusted, context.getClassLoader());
        Clients clients = new Clients(context, client);
        GuardedCacheManager manager = clients.usesRedlock()
                ? new GuardedCacheManager(clients.forCachesBesideRedlock(), true, format, properties::configure)
                : new GuardedCacheManager(locks, false, format, properties::configure);
        // A bad setting then fails the start, and not the first call.
        properties.caches().keySet().forEach(manager::getCache);
        return manager;
    }

    @Bean
    SmartInitializingSingleton leaseholdTypedCaches(
            ObjectProvider<CacheAspectSupport> aspects, ObjectProvider<CacheManager> manager) {
        return () -> aspects.forEach(aspect -> TypedCacheResolver.install(aspect, manager::getObject));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static class WithMicrometer {
        @Bean
        MeterBinder leaseholdCacheMetrics(ObjectProvider<GuardedCacheManager> manager) {
            return registry ->
                    manager.ifAvailable(caches -> caches.observe(cache -> new CacheMetrics(cache).bindTo(registry)));
        }
    }
}
