package dev.leasehold.bench.harness;

import com.sun.management.OperatingSystemMXBean;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Describes the hardware, the versions and the method, without which a figure means little. */
final class Environment {
    private static final String LIBRARY_JARS = "(jedis|redisson|spring-integration-redis|lettuce-core|jetcache-core"
            + "|shedlock-core|caffeine)-\\d.*\\.jar";

    private Environment() {}

    static String describe(Settings settings, String redisVersion) throws IOException {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        return """
                - Hardware: %s, %d cores shared by clients and servers, %d GB, %s %s
                - Java: %s %s
                - Redis: %s on loopback
                - Libraries: %s
                - Method: median of %d runs of %s s, after a warm-up of at most %s s
                """.formatted(
                        processor(),
                        system.getAvailableProcessors(),
                        Math.round(system.getTotalMemorySize() / (double) (1 << 30)),
                        system.getName(),
                        system.getArch(),
                        System.getProperty("java.vm.name"),
                        System.getProperty("java.version"),
                        redisVersion,
                        libraries(),
                        settings.runs(),
                        Report.number(settings.runLength().toMillis() / 1e3),
                        Report.number(settings.warmUpCap().toMillis() / 1e3));
    }

    private static String processor() throws IOException {
        Path cpuInfo = Path.of("/proc/cpuinfo");
        return (Files.isReadable(cpuInfo) ? Files.readString(cpuInfo) : "")
                .lines()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElse("unknown processor");
    }

    private static String libraries() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> new File(entry).getName())
                .filter(name -> name.matches(LIBRARY_JARS))
                .map(name -> name.replaceFirst("-(\\d.*)\\.jar", " $1"))
                .sorted()
                .collect(Collectors.joining(", "));
    }
}
