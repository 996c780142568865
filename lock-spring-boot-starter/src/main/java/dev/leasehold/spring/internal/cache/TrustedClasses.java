package dev.leasehold.spring.internal.cache;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** Decides, before loading it, whether a class that an entry names may be made from the entry. */
final class TrustedClasses {
    private static final Pattern JDK_VALUES = Pattern.compile("boolean|byte|char|short|int|long|float|double"
            + "|java\\.lang\\.(String|Boolean|Byte|Character|Short|Integer|Long|Float|Double)"
            + "|java\\.math\\.Big(Decimal|Integer)|java\\.time\\.\\w+|java\\.net\\.URI"
            + "|java\\.util\\.(UUID|Date|Locale|Currency)|java\\.sql\\.(Date|Time|Timestamp)");

    private final List<String> prefixes;
    private final @Nullable ClassLoader loader;

    TrustedClasses(List<String> packages, @Nullable ClassLoader loader) {
        prefixes = packages.stream()
                .map(name -> name.strip().replaceFirst("\\.\\*?$", "") + ".")
                .toList();
        if (prefixes.contains("*.")) {
            throw new IllegalArgumentException("leasehold.cache.trusted-packages must name packages, not \"*\"");
        }
        this.loader = loader;
    }

    boolean isTrusted(String typeName) {
        String element = typeName.replace("[]", "");
        return prefixes.stream().anyMatch(element::startsWith)
                || JDK_VALUES.matcher(element).matches();
    }

    /** Returns the type to read as. The declared class needs no trust: the application chose it. */
    ValueType resolve(String typeName, ValueType declared) {
        if (typeName.equals(declared.raw().getTypeName())) {
            return declared;
        }
        if (!isTrusted(typeName)) {
            throw new IllegalArgumentException(typeName + " is neither the declared type nor in the application's"
                    + " packages or leasehold.cache.trusted-packages");
        }
        Class<?> named = ClassUtils.resolveClassName(typeName, loader);
        if (!declared.accepts(named)) {
            throw new IllegalArgumentException(
                    typeName + " is not a " + declared.raw().getTypeName());
        }
        return declared.narrowedTo(named);
    }
}
