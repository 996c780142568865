package dev.leasehold.spring.internal.cache;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.leasehold.cache.Codec;
import dev.leasehold.cache.JsonCodec;
import java.lang.reflect.Type;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;

/** JSON codecs from whichever Jackson the application has. Its own mapper is tuned for HTTP, not for round trips. */
final class Json {
    private Json() {}

    static Function<Type, Codec<Object>> codecs(@Nullable ClassLoader loader) {
        if (ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", loader)) {
            return new Jackson3();
        }
        if (ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", loader)) {
            return new Jackson2();
        }
        throw new IllegalStateException("leasehold.cache.enabled needs Jackson: add spring-boot-starter-jackson, or on"
                + " Boot 3, spring-boot-starter-json");
    }

    private static final class Jackson2 implements Function<Type, Codec<Object>> {
        @Override
        public Codec<Object> apply(Type type) {
            return JsonCodec.of(new TypeReference<Object>() {
                @Override
                public Type getType() {
                    return type;
                }
            });
        }
    }

    /** With the settings of {@link JsonCodec}, so that each version reads the other's entries. */
    private static final class Jackson3 implements Function<Type, Codec<Object>> {
        private final ObjectMapper mapper = JsonMapper.builder()
                .configureForJackson2()
                .findAndAddModules()
                .enable(MapperFeature.DETECT_PARAMETER_NAMES)
                .disable(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                .enable(DateTimeFeature.WRITE_DATES_WITH_ZONE_ID)
                .disable(DateTimeFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                .build();

        @Override
        public Codec<Object> apply(Type type) {
            JavaType javaType = mapper.constructType(type);
            ObjectWriter writer = mapper.writerFor(javaType);
            ObjectReader reader = mapper.readerFor(javaType);
            return new Codec<>() {
                @Override
                public byte[] encode(Object value) {
                    return writer.writeValueAsBytes(value);
                }

                @Override
                public Object decode(byte[] bytes) {
                    return reader.readValue(bytes);
                }
            };
        }
    }
}
