package dev.leasehold.spring;

import dev.leasehold.spring.autoconfigure.LeaseholdAutoConfiguration;
import dev.leasehold.spring.autoconfigure.LeaseholdCacheAutoConfiguration;
import dev.leasehold.testkit.RedisServer;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.util.ClassUtils;

/** Application contexts with the starter, on one server that lasts as long as the JVM. */
final class Apps {
    static final RedisServer REDIS = RedisServer.start();
    static final AutoConfigurations DATA_REDIS = AutoConfigurations.of(bootClass(
            "autoconfigure.data.redis.RedisAutoConfiguration", "data.redis.autoconfigure.DataRedisAutoConfiguration"));

    private Apps() {}

    static ApplicationContextRunner runner() {
        return unconfigured().withPropertyValues("spring.data.redis.url=" + REDIS.uri());
    }

    static ApplicationContextRunner unconfigured() {
        return new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(LeaseholdAutoConfiguration.class, LeaseholdCacheAutoConfiguration.class));
    }

    /** For tests that share a context, or close it themselves. */
    static AnnotationConfigApplicationContext start(Class<?> configuration, String... properties) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of("spring.data.redis.url=" + REDIS.uri())
                .and(properties)
                .applyTo(context);
        context.register(configuration, LeaseholdAutoConfiguration.class, LeaseholdCacheAutoConfiguration.class);
        context.refresh();
        return context;
    }

    static boolean isLocked(String name) {
        return REDIS.command("EXISTS", "lock:" + name).equals(1L);
    }

    /** Returns the class that this version of Boot has. */
    static Class<?> bootClass(String inBoot3, String inBoot4) {
        return Stream.of(inBoot3, inBoot4)
                .map(name -> "org.springframework.boot." + name)
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .findFirst()
                .orElseThrow();
    }
}
