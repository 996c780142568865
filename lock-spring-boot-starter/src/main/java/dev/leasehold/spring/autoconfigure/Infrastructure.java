package dev.leasehold.spring.autoconfigure;

import dev.leasehold.LockClient;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Registers the beans that no {@code @Bean} method can declare. */
final class Infrastructure implements ImportBeanDefinitionRegistrar {
    private static final String INDICATOR = "leaseholdHealthIndicator";

    private final BeanFactory beans;
    private final Environment environment;
    private final ClassLoader loader;

    Infrastructure(BeanFactory beans, Environment environment, ClassLoader loader) {
        this.beans = beans;
        this.environment = environment;
        this.loader = loader;
    }

    @Override
    public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
        // With spring.aop.auto=false, locked methods would otherwise run with no lock.
        AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        boolean byDefault = environment.getProperty("management.health.defaults.enabled", Boolean.class, true);
        if (environment.getProperty("management.health.leasehold.enabled", Boolean.class, byDefault)
                && !registry.containsBeanDefinition(INDICATOR)) {
            BootTypes.healthIndicator(loader)
                    .ifPresent(type -> registry.registerBeanDefinition(INDICATOR, indicator(type)));
        }
    }

    private <T> RootBeanDefinition indicator(Class<T> type) {
        return new RootBeanDefinition(
                type, () -> beans.getBean(LockHealth.class).indicator(type, beans.getBean(LockClient.class)));
    }
}
