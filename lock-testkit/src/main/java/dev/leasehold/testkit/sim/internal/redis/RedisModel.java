package dev.leasehold.testkit.sim.internal.redis;

import dev.leasehold.internal.transport.ErrorReply;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One Redis process: the commands that the library's scripts use, and the scripts themselves. Not thread-safe. */
public final class RedisModel {
    private static final String NO_ID = "0".repeat(40);
    private static final List<String> SECTIONS = List.of("server", "memory", "stats", "replication", "cluster");

    Keyspace data;

    private final Host host;
    private final String runId;
    private final Memory memory = new Memory(this);
    private final Map<String, Script> scripts = new HashMap<>();
    // Clients send the same array each time, which saves hashing it.
    private final IdentityHashMap<byte[], Script> scriptsByArray = new IdentityHashMap<>(8);
    private @Nullable Lua lua;
    private long startedAtMicros;
    private String replicationId;
    private String formerReplicationId = NO_ID;
    private boolean wroteInThisRequest;
    private boolean replica;
    private int promotions;
    private long nowMicros;

    /** What the process takes from its machine. */
    public interface Host {
        long wallMicros();

        /** Returns how many subscribers the message was sent to. */
        long publish(String channel, String message);

        /** The replicas that have every write so far. */
        default int replicasInStep() {
            return 0;
        }

        default int connectedReplicas() {
            return replicasInStep();
        }

        /** {@code standalone}, {@code cluster} or {@code sentinel}. */
        default String mode() {
            return "standalone";
        }

        default Script load(byte[] source) {
            return Script.of(source);
        }

        /** A command that adds to the standard ones or replaces one. */
        default @Nullable Command customCommand(String name) {
            return null;
        }
    }

    public RedisModel(Host host, long id, Keyspace data) {
        this.host = host;
        this.data = data;
        runId = hexId(id);
        replicationId = hexId(~id);
        startedAtMicros = host.wallMicros();
    }

    /** Makes this a process that started a day ago. */
    public RedisModel upForADay() {
        startedAtMicros = host.wallMicros() - Duration.ofDays(1).toNanos() / 1000;
        return this;
    }

    /** Returns a new process with this one's configuration. */
    public RedisModel successor(long id, Keyspace itsData) {
        RedisModel next = new RedisModel(host, id, itsData);
        next.memory.configureAs(memory);
        return next;
    }

    /** As when a primary's first replica attaches. One that was promoted has a backlog already, and keeps its id. */
    public boolean changeReplicationId(long id) {
        boolean changes = formerReplicationId.equals(NO_ID);
        replicationId = changes ? hexId(id) : replicationId;
        return changes;
    }

    public boolean has(String key) {
        beginRequest();
        return data.entry(key) != null;
    }

    /** Moves a key, with the time that it has left. */
    public void migrate(String key, RedisModel target) {
        beginRequest();
        Keyspace.Entry entry = data.entry(key);
        if (entry != null) {
            long left = entry.expiresAt - data.nowMillis;
            data.remove(key);
            target.beginRequest();
            target.data.put(
                    key,
                    entry.value,
                    entry.expiresAt == Keyspace.NEVER ? entry.expiresAt : target.data.nowMillis + left);
        }
    }

    public Memory memory() {
        return memory;
    }

    public String runId() {
        return runId;
    }

    public Keyspace data() {
        return data;
    }

    public boolean isReplica() {
        return replica;
    }

    /** Refuses writes from now on, and shows the primary's replication id and {@code primaryData}. */
    public void replicate(RedisModel primary, Keyspace primaryData) {
        replica = true;
        replicationId = primary.replicationId;
        formerReplicationId = NO_ID;
        data = primaryData;
    }

    /** As {@code REPLICAOF NO ONE}, which on a primary changes nothing but the count of commands. */
    public void promote(long id) {
        // A Cluster promotes with no command.
        promotions += host.mode().equals("cluster") ? 0 : 1;
        if (!replica) {
            return;
        }
        replica = false;
        formerReplicationId = replicationId;
        replicationId = hexId(id);
        scripts.clear();
        scriptsByArray.clear();
    }

    /** The keys that have not expired, in order. */
    public List<String> keys() {
        beginRequest();
        return data.keys();
    }

    /** Runs a command as a client would, and replies as a {@code Link} does. */
    public @Nullable Object execute(byte[][] command) {
        beginRequest();
        String name = Words.text(command[0]);
        try {
            if (name.equals("EVALSHA") || name.equals("EVAL")) {
                lua = lua != null ? lua : new Lua(this);
                return lua.run(script(name, command[1]), command);
            }
            return toWire(call(new Words(Words.texts(command, 0, command.length))));
        } catch (Command.Refusal refusal) {
            return new ErrorReply(String.valueOf(refusal.getMessage()));
        }
    }

    /** Runs a command for a test or a fault. The reply is as from a {@link Command}. */
    public @Nullable Object run(String... words) {
        beginRequest();
        return call(new Words(words));
    }

    @Nullable
    Object call(Words words) {
        String name = words.get(0);
        Command custom = host.customCommand(name);
        if (custom != null) {
            return custom.run(this, words);
        }
        Commands.Definition definition = Commands.STANDARD.find(name);
        if (definition == null) {
            throw new Command.Refusal("ERR unknown command '" + name + "': the simulator does not model it");
        }
        if (replica && definition.writes()) {
            throw new Command.Refusal("READONLY You can't write against a read only replica.");
        }
        // Redis lets a script that has begun to write finish.
        if (memory.isFull() && definition.takesMemory() && !wroteInThisRequest) {
            throw new Command.Refusal("OOM command not allowed when used memory > 'maxmemory'.");
        }
        wroteInThisRequest |= definition.writes();
        return definition.command().run(this, words);
    }

    static void addServerCommands(Commands table) {
        table.read("PING", (r, w) -> new Command.Status("PONG"));
        table.read(
                "TIME",
                (r, w) -> List.of(Long.toString(r.nowMicros / 1_000_000), Long.toString(r.nowMicros % 1_000_000)));
        table.read("PUBLISH", (r, w) -> r.host.publish(w.get(1), w.get(2)));
        table.read("SPUBLISH", (r, w) -> r.host.publish(w.get(1), w.get(2)));
        table.read("WAIT", (r, w) -> (long) r.host.replicasInStep());
        table.read("INFO", (r, w) -> w.size() == 2 ? r.info(w.get(1)) : r.info(w.size() == 1 ? SECTIONS : w.from(1)));
    }

    private String info(List<String> sections) {
        return String.join("\r\n", sections.stream().map(this::info).toList());
    }

    private String info(String section) {
        return switch (section.toLowerCase(Locale.ROOT)) {
            case "server" ->
                "# Server\r\nredis_version:7.0.15\r\nredis_mode:" + host.mode() + "\r\nrun_id:" + runId
                        + "\r\nuptime_in_seconds:" + (nowMicros / 1_000_000 - startedAtMicros / 1_000_000)
                        + "\r\nconfig_file:/etc/redis/redis.conf\r\n";
            case "memory" -> memory.info();
            case "stats" -> "# Stats\r\nevicted_keys:" + memory.evictedKeys() + "\r\n";
            case "commandstats" ->
                "# Commandstats\r\n" + (promotions == 0 ? "" : "cmdstat_slaveof:calls=" + promotions + ",usec=0\r\n");
            case "replication" ->
                "# Replication\r\nrole:" + (replica ? "slave" : "master") + "\r\nconnected_slaves:"
                        + host.connectedReplicas() + "\r\nmaster_replid:" + replicationId + "\r\nmaster_replid2:"
                        + formerReplicationId + "\r\n";
            case "cluster" ->
                "# Cluster\r\ncluster_enabled:" + Commands.flag(host.mode().equals("cluster")) + "\r\n";
            default -> "";
        };
    }

    private void beginRequest() {
        wroteInThisRequest = false;
        nowMicros = host.wallMicros();
        data.nowMillis = nowMicros / 1000;
        data.readOnly = replica;
    }

    private Script script(String command, byte[] sourceOrSha) {
        if (command.equals("EVAL")) {
            Script script = host.load(sourceOrSha);
            scripts.put(script.sha(), script);
            return script;
        }
        Script script = scriptsByArray.computeIfAbsent(sourceOrSha, sha -> scripts.get(Words.text(sha)));
        if (script == null) {
            throw new Command.Refusal("NOSCRIPT No matching script. Please use EVAL.");
        }
        return script;
    }

    private static String hexId(long id) {
        String digits = Long.toHexString(id | Long.MIN_VALUE);
        return digits.repeat(3).substring(0, NO_ID.length());
    }

    private static @Nullable Object toWire(@Nullable Object reply) {
        if (reply instanceof List<?> list) {
            List<@Nullable Object> items = new ArrayList<>(list.size());
            list.forEach(item -> items.add(toWire(item)));
            return items;
        }
        if (reply instanceof Command.Status status) {
            return Words.bytes(status.text());
        }
        return reply instanceof String text ? Words.bytes(text) : reply;
    }
}
