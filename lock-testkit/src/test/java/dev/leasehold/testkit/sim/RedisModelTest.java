package dev.leasehold.testkit.sim;

import static org.assertj.core.api.Assertions.assertThat;

import dev.leasehold.internal.redis.ErrorReply;
import dev.leasehold.testkit.RedisExtension;
import dev.leasehold.testkit.sim.internal.redis.Keyspace;
import dev.leasehold.testkit.sim.internal.redis.RedisModel;
import dev.leasehold.testkit.sim.internal.redis.Words;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisDataException;

/** The model answers as a real server does. */
class RedisModelTest implements RedisModel.Host {
    @RegisterExtension
    static final RedisExtension REDIS = new RedisExtension();

    /** Lower-case letters stand for a random key, value, integer, offset, bit, score, range end and time. */
    private static final List<String> FORMS = List.of("""
            SET k v,SET k i,SET k v NX,SET k v XX,SET k v NX PX t,SET k v EX t,SET k v KEEPTTL,SET k i GET,SET k v PX 0,\
            GET k,MGET k k,GETDEL k,INCR k,DECR k,INCRBY k i,DECRBY k i,STRLEN k,APPEND k v,GETRANGE k 0 o,\
            SETBIT k o b,GETBIT k o,BITCOUNT k,BITFIELD k SET u1 o b GET u8 o,BITFIELD_RO k GET u4 o,\
            DEL k k,UNLINK k,EXISTS k k,TYPE k,RENAME k k,PEXPIRE k t,EXPIRE k t,PEXPIRE k 0,PEXPIREAT k 1,PERSIST k,\
            PTTL k,TTL k,PUBLISH v v,PING,\
            HSET k v i v v,HSETNX k v v,HDEL k v v,HINCRBY k v i,HGET k v,HMGET k v v,HEXISTS k v,HLEN k,HKEYS k,HVALS k,\
            HGETALL k,RPUSH k v v,LPUSH k v v,LPOP k,RPOP k,LLEN k,LRANGE k i i,LINDEX k i,LTRIM k i i,LREM k i v,\
            SADD k v v,SREM k v,SISMEMBER k v,SCARD k,SMEMBERS k,\
            ZADD k s v s v,ZADD k NX s v,ZADD k XX CH s v,ZADD k GT s v,ZADD k LT CH s v,ZREM k v v,ZINCRBY k i v,\
            ZSCORE k v,ZMSCORE k v v,ZRANK k v,ZCARD k,ZCOUNT k r r,ZRANGE k i i WITHSCORES,ZREVRANGE k i i,\
            ZRANGE k r r BYSCORE,ZRANGEBYSCORE k r r LIMIT b i,ZREVRANGEBYSCORE k r r WITHSCORES,\
            ZREMRANGEBYSCORE k r r,ZREMRANGEBYRANK k i i,ZPOPMIN k""".split(",", -1));

    private static final Set<String> UNORDERED = Set.of("SMEMBERS", "HKEYS", "HVALS", "HGETALL");
    private static final String THROUGH_LUA = "local r = redis.pcall(unpack(ARGV)) return {type(r), r}";

    private final Jedis real = new Jedis(URI.create(REDIS.uri()));
    private long micros = 1_800_000_000_000_000L;
    private final RedisModel model = new RedisModel(this, 1, new Keyspace());

    @AfterEach
    void close() {
        real.close();
    }

    @Test
    void onRandomCommandsDirectlyAndFromScripts() {
        for (int seed = 0; seed < 40; seed++) {
            Random random = new Random(seed);
            assertSame("FLUSHALL");
            // A few neighbouring forms at a time, so that most commands meet their own type.
            int first = random.nextInt(FORMS.size());
            for (int i = 0; i < 200; i++) {
                String form = FORMS.get((first + random.nextInt(i % 5 == 0 ? FORMS.size() : 22)) % FORMS.size());
                Stream<String> words = Stream.of(form.split(" ", -1)).map(word -> fill(word, random));
                boolean scripted = random.nextBoolean()
                        && !UNORDERED.contains(form.replaceAll(" .*", ""))
                        && !form.contains("TTL k");
                assertSame(Stream.concat(scripted ? Stream.of("EVAL", THROUGH_LUA, "0") : Stream.of(), words)
                        .toArray(String[]::new));
            }
        }
    }

    @Test
    void onLuaValuesAndLibraries() {
        Stream.of(
                        "return {1, 2.9, -2.9, 'a', true, false, nil, 3}",
                        "return {string.format('%.0f %s %d%%', 1800000000123456, 'x', 7), string.format('%.2f', 2.5)}",
                        "redis.call('SET', 'n', 1800000000123456) return {redis.call('GET', 'n'), redis.call('GET', 'n') + 1}",
                        "redis.call('SET', 'n', -0.5) return redis.call('GET', 'n')",
                        "return {'1800000000' * 1000000 + '123456', tonumber('1800000000123456'), tonumber('run') == nil}",
                        "return {math.floor(-1800000000123456 / 1000), math.max(1, 2^40), math.min(-1, 2)}",
                        "return {string.match('id:000a1f\\r\\n', 'id:(0*[1-9a-f]%x*)'), string.match('a-b:c', '^[^:]*')}",
                        "return {string.sub('abc', 1, 400), #string.rep('é', 2), table.concat({1, 'b'}, ',')}",
                        "return redis.status_reply('FINE')",
                        "return redis.error_reply('MINE oh')",
                        "return redis.sha1hex('')",
                        "return redis.call('SET', 'n', {})",
                        "undeclared = 1",
                        "return undeclared")
                .forEach(script -> assertSame("EVAL", script, "0"));
        assertSame("EVALSHA", "0".repeat(40), "0");
    }

    @Test
    void aKeyLivesThroughItsLastMillisecond() {
        model.run("SET", "a", "x", "PX", "10");
        micros += 10_999;
        assertThat(model.run("PTTL", "a")).isEqualTo(0L);
        micros += 1;
        assertThat(model.run("GET", "a")).isNull();
    }

    private void assertSame(String... words) {
        byte[][] command = Stream.of(words).map(Words::bytes).toArray(byte[][]::new);
        Object expected;
        try {
            expected = real.sendCommand(() -> command[0], Arrays.copyOfRange(command, 1, command.length));
        } catch (JedisDataException e) {
            expected = e;
        }
        assertThat(comparable(words[0], model.execute(command)))
                .as(String.join(" ", words))
                .isEqualTo(comparable(words[0], expected));
    }

    private static Object comparable(String command, Object reply) {
        if (reply instanceof List<?> list) {
            List<Object> items = new ArrayList<>();
            list.forEach(item -> items.add(comparable(command, item)));
            return UNORDERED.contains(command)
                    ? items.stream().map(String::valueOf).sorted().toList()
                    : items;
        }
        if (reply instanceof Long left && left > 0 && command.endsWith("TTL")) {
            // The real clock moves on a little during the test.
            return Math.round(left / 1e5);
        }
        if (reply instanceof ErrorReply || reply instanceof JedisDataException) {
            String message = reply instanceof ErrorReply error ? error.message() : ((Exception) reply).getMessage();
            return List.of("error", message.replaceAll("(?s).*?(WRONGTYPE|NOSCRIPT|MINE|$).*", "$1"));
        }
        return reply instanceof byte[] bytes ? Words.text(bytes) : reply;
    }

    private static String fill(String word, Random random) {
        List<String> choices = switch (word) {
            case "k" -> List.of("one", "two", "three");
            case "v" -> List.of("a", "b", "c", "", "\u00ff\0");
            case "i" -> List.of("-3", "-1", "0", "1", "2", "5");
            case "o" -> List.of("0", "1", "7", "8", "30");
            case "b" -> List.of("0", "1");
            case "s" -> List.of("-1800000000123456", "-1", "0", "1.5", "2", "1800000000123457");
            case "r" -> List.of("-inf", "+inf", "0", "(0", "(2", "2", "1800000000123457");
            case "t" -> List.of("1000000", "2000000");
            default -> List.of(word);
        };
        return choices.get(random.nextInt(choices.size()));
    }

    @Override
    public long wallMicros() {
        return micros;
    }

    @Override
    public long publish(String channel, String message) {
        return 0;
    }
}
