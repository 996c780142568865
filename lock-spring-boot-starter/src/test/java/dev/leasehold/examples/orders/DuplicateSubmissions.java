package dev.leasehold.examples.orders;

import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Submits each of many orders 20 times at once, to two instances, and counts the charges. */
public final class DuplicateSubmissions {
    private static final int COPIES = 20;

    private DuplicateSubmissions() {}

    record Outcome(int orders, int submissions, long answered, long toldCharged, long charges, long ordersCharged) {
        boolean chargedEachOnce() {
            return answered == submissions && toldCharged == orders && charges == orders && ordersCharged == orders;
        }

        @Override
        public String toString() {
            return "%d of %d submissions answered; %d charges for %d of %d orders"
                    .formatted(answered, submissions, charges, ordersCharged, orders);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Outcome guarded;
        try (Shop shop = new Shop()) {
            guarded = guarded(shop);
            System.out.println("With a transaction alone: " + unguarded(shop));
            System.out.println("With @DistributedLock:    " + guarded);
        }
        System.out.println(guarded.chargedEachOnce() ? "PASS: each order was charged once" : "FAIL");
        System.exit(guarded.chargedEachOnce() ? 0 : 1);
    }

    static Outcome guarded(Shop shop) {
        return submit(shop, "payment", 1, 50);
    }

    static Outcome unguarded(Shop shop) {
        return submit(shop, "unguarded-payment", 101, 10);
    }

    private static Outcome submit(Shop shop, String endpoint, int firstOrder, int orders) {
        int lastOrder = firstOrder + orders - 1;
        shop.addOrders(firstOrder, lastOrder);
        List<CompletableFuture<HttpResponse<String>>> sent = IntStream.range(0, orders * COPIES)
                .mapToObj(i -> shop.send(i % 2, "POST", "/orders/" + (firstOrder + i / COPIES) + "/" + endpoint))
                .toList();
        List<String> answers = sent.stream()
                .map(CompletableFuture::join)
                .filter(response -> response.statusCode() == 200)
                .map(HttpResponse::body)
                .toList();
        List<Long> charges = shop.sql
                .sql("SELECT order_id FROM charges WHERE order_id BETWEEN ? AND ?")
                .params(firstOrder, lastOrder)
                .query(Long.class)
                .list();
        return new Outcome(
                orders,
                sent.size(),
                answers.size(),
                answers.stream().filter(OrderService.CHARGED::equals).count(),
                charges.size(),
                charges.stream().distinct().count());
    }
}
