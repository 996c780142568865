package dev.leasehold.testkit.internal;

import java.util.Locale;
import java.util.Optional;

/** Reads a setting from a system property, or else from the environment variable of the same name. */
public final class Settings {
    private Settings() {}

    public static Optional<String> get(String property) {
        return Optional.ofNullable(System.getProperty(property))
                .filter(value -> !value.isBlank())
                .or(() -> Optional.ofNullable(
                        System.getenv(property.toUpperCase(Locale.ROOT).replace('.', '_'))))
                .map(String::strip)
                .filter(value -> !value.isEmpty());
    }
}
