package dev.leasehold.spring.autoconfigure;

import java.util.Map;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;

/**
 * Boot pools Lettuce whenever Commons Pool is present, and Leasehold brings it. That would cap an application's
 * blocking commands at 8 connections, so the pool stays off unless the application has a setting for it.
 */
final class LettucePoolDefault implements BeanFactoryPostProcessor {
    private static final String POOL = "spring.data.redis.lettuce.pool";

    private final ConfigurableEnvironment environment;

    LettucePoolDefault(ConfigurableEnvironment environment) {
        this.environment = environment;
    }

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        if (!Binder.get(environment)
                .bind(POOL, Bindable.mapOf(String.class, String.class))
                .isBound()) {
            environment
                    .getPropertySources()
                    .addLast(new MapPropertySource("leasehold", Map.of(POOL + ".enabled", false)));
        }
    }
}
