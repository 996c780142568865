package dev.leasehold.testkit.sim;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A property was broken. The message has the seed, the schedule as Java source, and the timeline. */
public final class SimulationFailure extends AssertionError {
    private static final long serialVersionUID = 1;

    private final String property;
    private final transient Schedule schedule;
    private final transient Path picture;
    private final long schedulesRun;

    /** For the simulator's own use. */
    public SimulationFailure(
            String message,
            @Nullable Throwable cause,
            String property,
            Schedule schedule,
            Path picture,
            long schedulesRun) {
        super(message, cause);
        this.property = property;
        this.schedule = schedule;
        this.picture = picture;
        this.schedulesRun = schedulesRun;
    }

    /** Returns the name of the property or invariant. */
    public String property() {
        return property;
    }

    /** Returns the schedule that breaks it, shrunk if it was found by a search. */
    public Schedule schedule() {
        return schedule;
    }

    /** Returns the SVG file of the timeline. */
    public Path picture() {
        return picture;
    }

    /** Returns how many schedules it took to find, counting the one that failed. */
    public long schedulesRun() {
        return schedulesRun;
    }
}
