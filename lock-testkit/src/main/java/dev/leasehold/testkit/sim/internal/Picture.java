package dev.leasehold.testkit.sim.internal;

import static dev.leasehold.testkit.sim.internal.Events.MILLIS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Draws the time around a violation as SVG, with a lane for each client and server. */
final class Picture {
    private static final int WIDTH = 1100;
    private static final int LEFT = 90;
    private static final int RIGHT = WIDTH - 24;
    private static final int TOP = 92;
    private static final int LANE = 76;
    private static final double CHAR = 6.6;
    private static final String VALID = "#2e7d5b";
    private static final String STALE = "#f2c14e";
    private static final String BROKEN = "#d1242f";
    private static final String LANE_FILL = "#f3f5f7";
    private static final String INK = "#1f2328";
    private static final String FAINT = "#59636e";

    private final World world;
    private final World.Violation violation;
    private final List<String> lanes = new ArrayList<>();
    private final Map<String, Double> labelEnds = new HashMap<>();
    private final StringBuilder out = new StringBuilder();
    private final long from;
    private final long to;

    Picture(World world, World.Violation violation) {
        this.world = world;
        this.violation = violation;
        world.clients().forEach(client -> lanes.add(client.name()));
        world.servers().forEach(server -> lanes.add(server.name()));
        long first = violation.at() - 100 * MILLIS;
        for (Trace.Span span : world.trace().spans) {
            first = Math.min(first, span.from());
        }
        for (Ledger.Entry lease : world.ledger().history()) {
            first = Math.min(first, lease.closedAt >= violation.at() && lease.process.isAlive() ? lease.from : first);
        }
        long margin = (violation.at() - first) / 8;
        from = Math.max(0, first - margin);
        to = Math.min(violation.at() + margin, Math.max(world.now(), violation.at() + 1));
    }

    String svg() {
        int bottom = TOP + lanes.size() * LANE;
        List<Trace.Note> faults = world.trace().notes.stream()
                .filter(note -> note.source() == Trace.Source.FAULT)
                .toList();
        int height = bottom + 76 + 18 * faults.size();
        add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d'", WIDTH, height);
        add(" font-family='Helvetica, Arial, sans-serif' font-size='12'>");
        box(0, WIDTH, 0, height, "#fff", 1);
        add(
                "<text x='16' y='28' font-size='18' font-weight='bold' fill='%s'>Broken: %s</text>",
                INK, escape(violation.property()));
        text(
                16,
                48,
                FAINT,
                "start",
                "Seed " + world.schedule().seed() + ", lease time "
                        + world.schedule().leaseTime().toMillis() + " ms. At " + Trace.seconds(violation.at()) + ", "
                        + violation.detail() + ".");
        drawGrid(bottom);
        world.trace().spans.forEach(this::drawSpan);
        List<Ledger.Entry> leases = world.ledger().history().stream()
                .filter(lease -> lease.from <= to && Math.max(lease.until, heldUntil(lease)) >= from)
                .toList();
        leases.forEach(this::drawLease);
        drawOverlaps(leases);
        add(
                "<path d='M%.1f %dV%d' stroke='%s' stroke-width='1.5' stroke-dasharray='5 3'/>",
                x(violation.at()), TOP - 16, bottom, BROKEN);
        text(x(violation.at()), TOP - 21, BROKEN, "middle", "broken");
        lanes.forEach(this::drawSteps);
        drawLegend(bottom + 34);
        for (int i = 0; i < faults.size(); i++) {
            text(
                    LEFT - 10,
                    bottom + 74 + 18 * i,
                    FAINT,
                    "end",
                    Trace.seconds(faults.get(i).at()));
            text(LEFT, bottom + 74 + 18 * i, INK, "start", faults.get(i).text());
        }
        return out.append("</svg>\n").toString();
    }

    private void drawGrid(int bottom) {
        for (String lane : lanes) {
            box(LEFT, RIGHT, y(lane) + 2, LANE - 4, LANE_FILL, 1);
            text(LEFT - 10, y(lane) + 40, INK, "end", lane);
        }
        long step = MILLIS;
        for (int i = 0; (to - from) / step > 12; i++) {
            step = i % 3 == 1 ? step * 5 / 2 : step * 2;
        }
        for (long tick = (from + step - 1) / step * step; tick <= to; tick += step) {
            add("<path d='M%.1f %dV%d' stroke='#d8dee4'/>", x(tick), TOP, bottom + 4);
            text(x(tick), bottom + 18, FAINT, "middle", Trace.seconds(tick).replaceFirst("\\.?0+ s", " s"));
        }
    }

    private void drawSpan(Trace.Span span) {
        if (span.until() >= from && span.from() <= to) {
            double left = x(span.from());
            double right = x(span.until());
            box(left, right, y(span.lane()) + 53, 17, colour(span.style()), 1);
            boolean fits = right - left > span.label().length() * CHAR + 8;
            double start = Math.max(fits ? left + 5 : right + 6, labelEnds.getOrDefault(span.lane(), 0.0));
            text(start, y(span.lane()) + 66, INK, "start", span.label());
            labelEnds.put(span.lane(), start + span.label().length() * CHAR + 10);
        }
    }

    private void drawLease(Ledger.Entry lease) {
        int top = y(lease.process.client().name()) + 27;
        double left = x(lease.from);
        double right = x(lease.until);
        if (heldUntil(lease) > lease.until && lease.until < to) {
            box(right, x(heldUntil(lease)), top, 22, STALE, 1);
        }
        box(left, right - 1, top, 22, VALID, 1);
        String full = lease + " on " + lease.lease.name();
        String label = right - left > full.length() * CHAR + 8
                ? full
                : lease.toString().replace("lease ", "");
        if (right - left > label.length() * CHAR + 8) {
            text(left + 5, top + 15, "#fff", "start", label);
        }
    }

    private void drawOverlaps(List<Ledger.Entry> leases) {
        for (int i = 0; i < leases.size(); i++) {
            for (Ledger.Entry later : leases.subList(i + 1, leases.size())) {
                Ledger.Entry earlier = leases.get(i);
                long end = Math.min(earlier.until, later.until);
                boolean rivals = earlier.lease.name().equals(later.lease.name())
                        && Math.min(earlier.permits, later.permits) == 1;
                if (rivals && end > later.from) {
                    int one = y(earlier.process.client().name());
                    int other = y(later.process.client().name());
                    double right = Math.max(x(end), x(later.from) + 4);
                    box(x(later.from), right, Math.min(one, other) + 27, Math.abs(one - other) + 22, BROKEN, 0.45);
                    if (later.from <= violation.at() && violation.at() <= end) {
                        String length = String.format(Locale.ROOT, "both valid for %.1f ms", (end - later.from) / 1e6);
                        text(x(later.from) - 6, other + 42, BROKEN, "end", length);
                    }
                }
            }
        }
    }

    /** From the last step back, leaving out the labels that have no room. */
    private void drawSteps(String lane) {
        double free = RIGHT;
        List<Trace.Note> notes = world.trace().notes;
        for (int i = notes.size() - 1; i >= 0; i--) {
            Trace.Note note = notes.get(i);
            if (note.source() == Trace.Source.STEP && note.lane().equals(lane) && note.at() >= from) {
                double x = x(note.at());
                add("<path d='M%.1f %dl-4 -7h8z' fill='%s'/>", x, y(lane) + 27, INK);
                String label = note.text().length() > 32 ? note.text().substring(0, 31) + "…" : note.text();
                double half = label.length() * CHAR / 2;
                double centre = Math.min(x, free - half - 4);
                if (x - centre < half) {
                    box(centre - half, centre + half, y(lane) + 4, 15, LANE_FILL, 1);
                    text(centre, y(lane) + 16, INK, "middle", label);
                    free = centre - half;
                }
            }
        }
    }

    private void drawLegend(int top) {
        String[][] keys = {
            {VALID, "valid lease"},
            {STALE, "lost, not yet closed"},
            {"#ea9ca1", "overlap"},
            {colour(Trace.Style.PAUSE), "paused"},
            {colour(Trace.Style.NETWORK), "network fault"},
            {colour(Trace.Style.DOWN), "crash or server fault"}
        };
        double left = LEFT;
        for (String[] key : keys) {
            box(left, left + 18, top, 12, key[0], 1);
            text(left + 24, top + 10, FAINT, "start", key[1]);
            left += key[1].length() * CHAR + 44;
        }
    }

    private static long heldUntil(Ledger.Entry lease) {
        return lease.closedAt == Long.MAX_VALUE && !lease.process.isAlive() ? lease.until : lease.closedAt;
    }

    private static String colour(Trace.Style style) {
        return switch (style) {
            case PAUSE -> "#c3b1e8";
            case NETWORK -> "#a5d0f5";
            case DOWN -> "#aab2bb";
        };
    }

    private double x(long time) {
        return LEFT + (RIGHT - LEFT) * (double) (Math.max(from, Math.min(time, to)) - from) / (to - from);
    }

    private int y(String lane) {
        return TOP + lanes.indexOf(lane) * LANE;
    }

    private void box(double left, double right, int top, int height, String fill, double opacity) {
        add(
                "<rect x='%.1f' y='%d' width='%.1f' height='%d' fill='%s' opacity='%.2f'/>",
                left, top, Math.max(right - left, 2), height, fill, opacity);
    }

    private void text(double x, int y, String fill, String anchor, String text) {
        add("<text x='%.1f' y='%d' fill='%s' text-anchor='%s'>%s</text>", x, y, fill, anchor, escape(text));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
    private void add(String format, Object... values) {
        out.append(String.format(Locale.ROOT, format, values)).append('\n');
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;")
                .replace("<", "&lt;")
                .replace(">", "&gt;")
                .replaceAll("\\p{Cntrl}", " ");
    }
}
