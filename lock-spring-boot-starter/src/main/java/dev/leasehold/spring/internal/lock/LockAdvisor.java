package dev.leasehold.spring.internal.lock;

import dev.leasehold.LockClient;
import dev.leasehold.spring.DistributedLock;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.util.function.SingletonSupplier;

/** Puts the lock around annotated methods: inside Spring Security's checks, and outside the transaction. */
public final class LockAdvisor implements PointcutAdvisor, Ordered {
    private static final String TRANSACTION_ADVISOR =
            "org.springframework.transaction.config.internalTransactionAdvisor";
    private static final int USUAL_ORDER = 1000;

    private final Pointcut pointcut = new AnnotationMatchingPointcut(null, DistributedLock.class, true);
    private final ConfigurableListableBeanFactory beans;
    private final Advice interceptor;

    public LockAdvisor(ConfigurableListableBeanFactory beans, Environment environment, CallDrain drain) {
        this.beans = beans;
        // Advisors are made too early for the client and its listeners to be post-processed.
        interceptor =
                new LockInterceptor(SingletonSupplier.of(() -> beans.getBean(LockClient.class)), environment, drain);
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return interceptor;
    }

    @Override
    public int getOrder() {
        return beans.getSingleton(TRANSACTION_ADVISOR) instanceof Ordered transactions
                ? Math.min(USUAL_ORDER, Math.max(transactions.getOrder(), HIGHEST_PRECEDENCE + 1) - 1)
                : USUAL_ORDER;
    }
}
