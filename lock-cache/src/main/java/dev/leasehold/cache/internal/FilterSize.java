package dev.leasehold.cache.internal;

/** The shape of a Bloom filter. */
public record FilterSize(int bits, int hashes) {
    private static final int MAX_BYTES = 128 << 20;
    private static final int MIN_BITS = 1024;
    private static final double MIN_ERROR_RATE = 1e-9;

    public static FilterSize of(long expectedKeys, double errorRate) {
        Input.positive("expectedKeys", expectedKeys);
        if (!(errorRate >= MIN_ERROR_RATE && errorRate <= 0.5)) {
            throw new IllegalArgumentException(
                    "errorRate must be from " + MIN_ERROR_RATE + " to 0.5, such as 0.01 for 1%, but is " + errorRate);
        }
        int hashes = (int) Math.round(-Math.log(errorRate) / Math.log(2));
        double bits = Math.ceil(-hashes * (double) expectedKeys / Math.log(1 - Math.pow(errorRate, 1.0 / hashes)));
        if (bits > 8.0 * MAX_BYTES) {
            throw new IllegalArgumentException("A Bloom filter for " + expectedKeys + " keys at " + errorRate
                    + " needs " + (long) (bits / 8) + " bytes, and the limit is " + MAX_BYTES);
        }
        return new FilterSize(Math.max((int) bits, MIN_BITS), hashes);
    }
}
