package dev.leasehold.testkit.sim.internal.redis;

import static dev.leasehold.testkit.sim.internal.redis.Commands.count;
import static dev.leasehold.testkit.sim.internal.redis.Commands.flag;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Commands on hashes, lists and sets. */
final class CollectionCommands {
    private CollectionCommands() {}

    private record Hash(Map<String, String> fields) implements Keyspace.Value {
        Hash() {
            this(new LinkedHashMap<>());
        }

        @Override
        public String type() {
            return "hash";
        }

        @Override
        public Hash copy() {
            return new Hash(new LinkedHashMap<>(fields));
        }

        @Override
        public boolean isGone() {
            return fields.isEmpty();
        }
    }

    private record Sequence(List<String> items) implements Keyspace.Value {
        Sequence() {
            this(new ArrayList<>());
        }

        @Override
        public String type() {
            return "list";
        }

        @Override
        public Sequence copy() {
            return new Sequence(new ArrayList<>(items));
        }

        @Override
        public boolean isGone() {
            return items.isEmpty();
        }
    }

    private record Members(Set<String> members) implements Keyspace.Value {
        Members() {
            this(new LinkedHashSet<>());
        }

        @Override
        public String type() {
            return "set";
        }

        @Override
        public Members copy() {
            return new Members(new LinkedHashSet<>(members));
        }

        @Override
        public boolean isGone() {
            return members.isEmpty();
        }
    }

    static void addTo(Commands table) {
        addHashes(table);
        addLists(table);
        table.write("SADD", (r, w) -> count(w.from(2), set(r, w)::add));
        table.write("SREM", (r, w) -> count(w.from(2), set(r, w)::remove));
        table.read("SISMEMBER", (r, w) -> flag(set(r, w).contains(w.get(2))));
        table.read("SCARD", (r, w) -> (long) set(r, w).size());
        table.read("SMEMBERS", (r, w) -> List.copyOf(set(r, w)));
    }

    private static void addHashes(Commands table) {
        table.write("HSET", (r, w) -> {
            Map<String, String> hash = hash(r, w);
            int before = hash.size();
            for (int i = 2; i < w.size(); i += 2) {
                hash.put(w.get(i), w.get(i + 1));
            }
            return (long) hash.size() - before;
        });
        table.write("HSETNX", (r, w) -> flag(hash(r, w).putIfAbsent(w.get(2), w.get(3)) == null));
        table.write("HDEL", (r, w) -> count(w.from(2), hash(r, w).keySet()::remove));
        table.write("HINCRBY", (r, w) -> {
            long sum = w.integer(3) + Words.parseInteger(hash(r, w).getOrDefault(w.get(2), "0"));
            hash(r, w).put(w.get(2), Long.toString(sum));
            return sum;
        });
        table.read("HGET", (r, w) -> hash(r, w).get(w.get(2)));
        table.read("HMGET", (r, w) -> w.from(2).stream().map(hash(r, w)::get).toList());
        table.read("HEXISTS", (r, w) -> flag(hash(r, w).containsKey(w.get(2))));
        table.read("HLEN", (r, w) -> (long) hash(r, w).size());
        table.read("HKEYS", (r, w) -> List.copyOf(hash(r, w).keySet()));
        table.read("HVALS", (r, w) -> List.copyOf(hash(r, w).values()));
        table.read("HGETALL", (r, w) -> {
            List<String> pairs = new ArrayList<>();
            hash(r, w).forEach((field, value) -> Collections.addAll(pairs, field, value));
            return pairs;
        });
    }

    private static void addLists(Commands table) {
        table.write("RPUSH", (r, w) -> {
            list(r, w).addAll(w.from(2));
            return (long) list(r, w).size();
        });
        table.write("LPUSH", (r, w) -> {
            w.from(2).forEach(item -> list(r, w).add(0, item));
            return (long) list(r, w).size();
        });
        table.write("LPOP", (r, w) -> pop(list(r, w), w, true));
        table.write("RPOP", (r, w) -> pop(list(r, w), w, false));
        table.read("LLEN", (r, w) -> (long) list(r, w).size());
        table.read("LRANGE", (r, w) -> List.copyOf(w.slice(list(r, w), 2)));
        table.read("LINDEX", (r, w) -> {
            List<String> list = list(r, w);
            long index = w.integer(2) + (w.integer(2) < 0 ? list.size() : 0);
            return index >= 0 && index < list.size() ? list.get((int) index) : null;
        });
        table.write("LTRIM", (r, w) -> {
            List<String> list = list(r, w);
            List<String> kept = List.copyOf(w.slice(list, 2));
            list.clear();
            list.addAll(kept);
            return Command.Status.OK;
        });
        table.write("LREM", (r, w) -> {
            List<String> list = list(r, w);
            long limit = w.integer(2);
            long removed = 0;
            while ((limit == 0 || removed < Math.abs(limit)) && list.contains(w.get(3))) {
                list.remove(limit < 0 ? list.lastIndexOf(w.get(3)) : list.indexOf(w.get(3)));
                removed++;
            }
            return removed;
        });
    }

    private static @Nullable Object pop(List<String> list, Words words, boolean head) {
        if (list.isEmpty()) {
            return null;
        }
        List<String> popped = new ArrayList<>();
        while (!list.isEmpty() && popped.size() < (words.size() > 2 ? words.integer(2) : 1)) {
            popped.add(list.remove(head ? 0 : list.size() - 1));
        }
        return words.size() > 2 ? popped : popped.get(0);
    }

    // Reading stores an empty collection too, which the keyspace treats as absent.
    private static Map<String, String> hash(RedisModel redis, Words words) {
        return redis.data.write(words.key(), Hash.class, Hash::new).fields();
    }

    private static List<String> list(RedisModel redis, Words words) {
        return redis.data.write(words.key(), Sequence.class, Sequence::new).items();
    }

    private static Set<String> set(RedisModel redis, Words words) {
        return redis.data.write(words.key(), Members.class, Members::new).members();
    }
}
