package dev.leasehold.examples.orders;

import dev.leasehold.LockTimeoutException;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.fencing.MissingRowException;
import java.sql.SQLException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** An order service over HTTP, of which any number of instances may run. */
@SpringBootApplication(proxyBeanMethods = false)
@RestController
public class OrderService {
    static final String LISTENING = "Listening on port ";
    static final String STOPPING = "Stopping";
    static final String CHARGED = "charged";

    private final Payments payments;

    OrderService(Payments payments) {
        this.payments = payments;
    }

    public static void main(String[] args) {
        ApplicationContext context = SpringApplication.run(OrderService.class, args);
        System.out.println(LISTENING + context.getEnvironment().getProperty("local.server.port"));
    }

    @EventListener(ContextClosedEvent.class)
    void announceStop() {
        System.out.println(STOPPING);
    }

    @PostMapping("/orders/{id}/payment")
    String pay(@PathVariable long id) throws SQLException {
        return payments.pay(id) ? CHARGED : "already paid";
    }

    @PostMapping("/orders/{id}/unguarded-payment")
    String payUnguarded(@PathVariable long id) {
        return payments.payUnguarded(id) ? CHARGED : "already paid";
    }

    @ExceptionHandler(MissingRowException.class)
    @ResponseStatus(HttpStatus.NOT_FOUND)
    String noSuchOrder() {
        return "no such order";
    }

    @ExceptionHandler({LockTimeoutException.class, LockUnavailableException.class})
    @ResponseStatus(HttpStatus.SERVICE_UNAVAILABLE)
    String tryAgain() {
        return "try again";
    }
}
