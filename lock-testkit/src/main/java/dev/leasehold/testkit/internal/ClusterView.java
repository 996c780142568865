package dev.leasehold.testkit.internal;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** What one node believes about its Cluster, parsed from {@code CLUSTER NODES}. Equal when two nodes agree. */
public record ClusterView(Map<String, Member> membersById) {
    private static final int FIRST_SLOT_FIELD = 8;

    /** One node. {@code primaryId} is "-" for a primary. */
    public record Member(String id, int port, String primaryId, boolean failed, BitSet slots) {}

    public static ClusterView parse(String clusterNodes) {
        return new ClusterView(
                clusterNodes.lines().map(ClusterView::member).collect(Collectors.toMap(Member::id, member -> member)));
    }

    private static Member member(String line) {
        List<String> fields = List.of(line.split(" ", -1));
        String address = fields.get(1);
        int port = Integer.parseInt(address.substring(address.indexOf(':') + 1, address.indexOf('@')));
        BitSet slots = new BitSet();
        for (String range : fields.subList(FIRST_SLOT_FIELD, fields.size())) {
            if (!range.startsWith("[")) { // Brackets mark a migration, which only its two nodes know of.
                String[] ends = range.split("-", -1);
                slots.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
            }
        }
        return new Member(fields.get(0), port, fields.get(3), fields.get(2).contains("fail"), slots);
    }

    public List<Integer> primaryPorts() {
        return membersById.values().stream()
                .filter(member -> !member.slots().isEmpty())
                .map(Member::port)
                .toList();
    }

    public int ownerPort(int slot) {
        return membersById.values().stream()
                .filter(member -> member.slots().get(slot))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No node serves slot " + slot))
                .port();
    }

    public List<Integer> replicaPorts(int primaryPort) {
        return membersById.values().stream()
                .filter(member -> {
                    Member primary = membersById.get(member.primaryId());
                    return primary != null && primary.port() == primaryPort;
                })
                .map(Member::port)
                .toList();
    }

    public boolean isHealthy(int port) {
        return membersById.values().stream().anyMatch(member -> member.port() == port && !member.failed());
    }
}
