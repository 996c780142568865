package dev.leasehold.cache.internal;

import dev.leasehold.HeldLock;
import dev.leasehold.Lease;
import dev.leasehold.LockUnavailableException;
import dev.leasehold.cache.KeyFilter;
import dev.leasehold.cache.internal.protocol.Bloom;
import dev.leasehold.cache.internal.protocol.KeyHash;
import dev.leasehold.cache.internal.protocol.Keyspace;
import dev.leasehold.spi.Callback;
import dev.leasehold.spi.ClientSpi;
import dev.leasehold.spi.support.Limits;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** The blocking calls on the {@link Bloom} filter. A rebuild sets the bits here, and sends them in one request. */
final class SharedFilter implements KeyFilter {
    private static final int MAX_LISTED_WRITES = 10_000;

    private final ClientSpi client;
    private final Requests requests;
    private final Keyspace keyspace;
    private final Bloom bloom;
    private final FilterSize size;
    private final Duration maxWait;

    SharedFilter(
            ClientSpi client, Requests requests, Keyspace keyspace, Bloom bloom, FilterSize size, Duration maxWait) {
        this.client = client;
        this.requests = requests;
        this.keyspace = keyspace;
        this.bloom = bloom;
        this.size = size;
        this.maxWait = maxWait;
    }

    @Override
    public void addAll(Collection<String> keys) {
        requests.changeEach(
                Input.batches(keys, Input.BATCH), batch -> askForEach(batch, bloom::addOrRemember), bloom::addLater);
    }

    @Override
    public List<String> retainAdmitted(Collection<String> keys) {
        List<String> admitted = new ArrayList<>();
        for (List<String> batch : Input.batches(keys, Input.BATCH)) {
            Map<String, Boolean> answers = askForEach(
                    batch,
                    (key, callback) -> bloom.test(
                            key,
                            Callback.of(
                                    membership -> callback.onAnswer(membership != Bloom.Membership.ABSENT),
                                    failure -> callback.onAnswer(true))));
            batch.stream().filter(key -> answers.getOrDefault(key, true)).forEach(admitted::add);
        }
        return admitted;
    }

    @Override
    public <E extends Exception> void rebuild(Lister<E> lister) throws E, InterruptedException {
        Limits.present("lister", lister);
        requests.ensureOpen();
        client.locks().runWithLock(keyspace.lockName("filter"), maxWait, lease -> replace(lister));
    }

    /** Rebuilds a filter that is missing or void, unless another process is doing so. */
    <E extends Exception> void repair(Lister<E> lister) throws E {
        Optional<Lease> lock = client.locks().tryAcquire(keyspace.lockName("filter"));
        try {
            if (lock.isPresent()
                    && requests.<Bloom.Membership>await(this::action, done -> bloom.test("", done))
                            == Bloom.Membership.UNKNOWN) {
                replace(lister);
            }
        } finally {
            lock.ifPresent(Lease::close);
        }
    }

    private String action() {
        return "rebuild the Bloom filter of " + keyspace.label();
    }

    private <E extends Exception> void replace(Lister<E> lister) throws E {
        Bloom.Rebuild rebuild = client.request(action(), done -> bloom.begin(size.bits(), size.hashes(), done));
        byte[] bitmap = new byte[Bloom.HEADER_BYTES + (size.bits() + 7) / 8];
        try {
            writesInProgress().forEach(hash -> hash.setBits(bitmap, size.bits(), size.hashes()));
            lister.list(key -> {
                KeyHash hash = KeyHash.of(Input.key(key));
                // A lister may well use a parallel stream.
                synchronized (bitmap) {
                    hash.setBits(bitmap, size.bits(), size.hashes());
                }
            });
        } catch (Throwable e) {
            client.loop().run(() -> bloom.finish(rebuild, new byte[0], Callback.of(done -> {}, failure -> {})));
            throw e;
        }
        finish(action(), rebuild, bitmap);
    }

    /**
     * A write that added its key before the rebuild began may commit after the listing, and die before it adds the key
     * again. It is found either here or by the listing that follows. Its record outlasts a lost lock, and its lock may
     * outlast a record that a rollback has taken.
     */
    private List<KeyHash> writesInProgress() {
        String prefix = keyspace.writeLockPrefix();
        List<HeldLock> locks = client.locks().list(prefix, MAX_LISTED_WRITES);
        if (locks.size() == MAX_LISTED_WRITES) {
            throw new LockUnavailableException(
                    "Cannot " + action() + ": " + MAX_LISTED_WRITES + " writes are in progress, so run it again", null);
        }
        List<KeyHash> hashes = new ArrayList<>(requests.await(this::action, bloom.writes::list));
        locks.forEach(lock -> hashes.add(KeyHash.parse(lock.name().substring(prefix.length()))));
        return hashes;
    }

    private void finish(String action, Bloom.Rebuild rebuild, byte[] bitmap) {
        Duration timeout = client.commandTimeout().multipliedBy(1 + (bitmap.length >> 20));
        boolean replaced = requests.<Boolean>await(
                () -> action,
                done -> client.retryFor(timeout, attempt -> bloom.finish(rebuild, bitmap, attempt), done));
        if (!replaced) {
            throw new LockUnavailableException(
                    "Cannot " + action + ": Redis lost the keys that were added meanwhile, so run it again", null);
        }
    }

    private Map<String, Boolean> askForEach(List<String> keys, BiConsumer<String, Callback<Boolean>> request) {
        Map<String, Boolean> answers = new HashMap<>();
        requests.<Boolean>await(() -> "use the Bloom filter of " + keyspace.label(), done -> {
            Callback<Boolean> each = Callback.afterAll(keys.size(), done);
            for (String key : keys) {
                request.accept(key, each.from(answer -> {
                    answers.put(key, answer);
                    return answer;
                }));
            }
        });
        return answers;
    }
}
