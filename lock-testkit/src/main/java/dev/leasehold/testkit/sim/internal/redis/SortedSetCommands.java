package dev.leasehold.testkit.sim.internal.redis;

import static dev.leasehold.testkit.sim.internal.redis.Commands.count;
import static dev.leasehold.testkit.sim.internal.redis.Commands.flag;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Commands on sorted sets. */
final class SortedSetCommands {
    private static final Comparator<Member> ORDER =
            (a, b) -> a.score == b.score ? a.name.compareTo(b.name) : Double.compare(a.score, b.score);

    private SortedSetCommands() {}

    private record Member(String name, double score) {}

    /** A list in order, because simulated sets are small. */
    private record Ranking(List<Member> members) implements Keyspace.Value {
        Ranking() {
            this(new ArrayList<>());
        }

        @Override
        public String type() {
            return "zset";
        }

        @Override
        public Ranking copy() {
            return new Ranking(new ArrayList<>(members));
        }

        @Override
        public boolean isGone() {
            return members.isEmpty();
        }
    }

    static void addTo(Commands table) {
        table.write("ZADD", (r, w) -> add(members(r, w), w));
        table.write("ZREM", (r, w) -> {
            List<Member> members = members(r, w);
            return count(w.from(2), name -> remove(members, name));
        });
        table.write("ZINCRBY", (r, w) -> {
            List<Member> members = members(r, w);
            int rank = rank(members, w.get(3));
            double score = Words.parseScore(w.get(2)) + (rank < 0 ? 0 : members.get(rank).score);
            put(members, new Member(w.get(3), score));
            return Words.format(score);
        });
        table.read("ZSCORE", (r, w) -> score(members(r, w), w.get(2)));
        table.read(
                "ZMSCORE",
                (r, w) -> w.from(2).stream()
                        .map(name -> score(members(r, w), name))
                        .toList());
        table.read("ZRANK", (r, w) -> {
            long rank = rank(members(r, w), w.get(2));
            return rank < 0 ? null : rank;
        });
        table.read("ZCARD", (r, w) -> (long) members(r, w).size());
        table.read("ZCOUNT", (r, w) ->
                (long) between(members(r, w), w.get(2), w.get(3)).size());
        table.read("ZRANGE", (r, w) -> range(members(r, w), w, w.has("BYSCORE", 4), w.has("REV", 4)));
        table.read("ZREVRANGE", (r, w) -> range(members(r, w), w, false, true));
        table.read("ZRANGEBYSCORE", (r, w) -> range(members(r, w), w, true, false));
        table.read("ZREVRANGEBYSCORE", (r, w) -> range(members(r, w), w, true, true));
        table.write("ZREMRANGEBYSCORE", (r, w) -> clear(between(members(r, w), w.get(2), w.get(3))));
        table.write("ZREMRANGEBYRANK", (r, w) -> clear(w.slice(members(r, w), 2)));
        table.write("ZPOPMIN", (r, w) -> {
            List<Member> members = members(r, w);
            List<Member> first = members.subList(0, (int) Math.min(members.size(), w.size() > 2 ? w.integer(2) : 1));
            List<String> reply = describe(first, true);
            first.clear();
            return reply;
        });
    }

    private static List<Member> members(RedisModel redis, Words words) {
        return redis.data.write(words.key(), Ranking.class, Ranking::new).members();
    }

    private static long add(List<Member> members, Words words) {
        int first = 2;
        String options = "";
        while (words.get(first).length() == 2
                && Character.isLetter(words.get(first).charAt(0))) {
            options = options.isEmpty() ? words.get(first) : options + " " + words.get(first);
            first++;
        }
        long count = 0;
        for (int i = first; i < words.size(); i += 2) {
            Member member = new Member(words.get(i + 1), Words.parseScore(words.get(i)));
            int rank = rank(members, member.name);
            double change = rank < 0 ? 0 : member.score - members.get(rank).score;
            boolean applies = rank < 0
                    ? !options.contains("XX")
                    : !options.contains("NX")
                            && (change > 0 ? !options.contains("LT") : change < 0 && !options.contains("GT"));
            if (applies) {
                put(members, member);
                count += flag(rank < 0 || options.contains("CH"));
            }
        }
        return count;
    }

    private static void put(List<Member> members, Member member) {
        remove(members, member.name);
        members.add(-Collections.binarySearch(members, member, ORDER) - 1, member);
    }

    private static boolean remove(List<Member> members, String name) {
        int rank = rank(members, name);
        if (rank >= 0) {
            members.remove(rank);
        }
        return rank >= 0;
    }

    private static int rank(List<Member> members, String name) {
        int rank = members.size() - 1;
        while (rank >= 0 && !members.get(rank).name.equals(name)) {
            rank--;
        }
        return rank;
    }

    private static @Nullable String score(List<Member> members, String name) {
        int rank = rank(members, name);
        return rank < 0 ? null : Words.format(members.get(rank).score);
    }

    private static List<Member> between(List<Member> members, String min, String max) {
        double low = min.startsWith("(") ? Math.nextUp(Words.parseScore(min.substring(1))) : Words.parseScore(min);
        double high = max.startsWith("(") ? Math.nextDown(Words.parseScore(max.substring(1))) : Words.parseScore(max);
        int from = 0;
        while (from < members.size() && members.get(from).score < low) {
            from++;
        }
        int to = from;
        while (to < members.size() && members.get(to).score <= high) {
            to++;
        }
        return members.subList(from, to);
    }

    private static List<String> range(List<Member> members, Words words, boolean byScore, boolean reversed) {
        List<Member> found =
                byScore ? between(members, words.get(reversed ? 3 : 2), words.get(reversed ? 2 : 3)) : members;
        if (reversed) {
            found = new ArrayList<>(found);
            Collections.reverse(found);
        }
        int limit = words.find("LIMIT", 4);
        if (!byScore) {
            found = words.slice(found, 2);
        } else if (limit >= 0) {
            int from = (int) Math.min(words.integer(limit + 1), found.size());
            long count = words.integer(limit + 2);
            found = found.subList(from, count < 0 ? found.size() : (int) Math.min(from + count, found.size()));
        }
        return describe(found, words.has("WITHSCORES", 4));
    }

    private static List<String> describe(List<Member> members, boolean withScores) {
        List<String> reply = new ArrayList<>(members.size());
        for (Member member : members) {
            reply.add(member.name);
            if (withScores) {
                reply.add(Words.format(member.score));
            }
        }
        return reply;
    }

    private static long clear(List<Member> part) {
        int size = part.size();
        part.clear();
        return size;
    }
}
