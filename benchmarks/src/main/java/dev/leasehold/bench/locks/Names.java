package dev.leasehold.bench.locks;

import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** How callers choose among numbered lock names. */
enum Names {
    /** Each caller goes round names that nobody else uses. */
    OWN,
    /** Every caller wants the same name. */
    ONE,
    /** The name of rank k is chosen in proportion to 1/k, so a few are hot and most are not. */
    ZIPF;

    private static final int OWN_PER_CALLER = 16;
    private static final int ZIPF_COUNT = 1_000;

    int count(int callers) {
        return switch (this) {
            case OWN -> callers * OWN_PER_CALLER;
            case ONE -> 1;
            case ZIPF -> ZIPF_COUNT;
        };
    }

    /** Returns the caller's choices, which are the same for every subject. */
    IntSupplier chooser(int caller) {
        return switch (this) {
            case OWN -> {
                int[] turn = {0};
                yield () -> caller * OWN_PER_CALLER + Math.floorMod(turn[0]++, OWN_PER_CALLER);
            }
            case ONE -> () -> 0;
            case ZIPF -> zipf(new SplittableRandom(caller));
        };
    }

    private static IntSupplier zipf(SplittableRandom random) {
        double[] cumulative = IntStream.rangeClosed(1, ZIPF_COUNT)
                .mapToDouble(rank -> 1.0 / rank)
                .toArray();
        Arrays.parallelPrefix(cumulative, Double::sum);
        return () -> {
            int found = Arrays.binarySearch(cumulative, random.nextDouble(cumulative[ZIPF_COUNT - 1]));
            return found >= 0 ? found : -found - 1;
        };
    }
}
