package dev.leasehold.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocsTest {
    @Test
    void everyJavaBlockIsCompiledAndEveryLinkResolves() throws IOException {
        Path root = Path.of("").toAbsolutePath().getParent();

        assertThat(root.resolve("docs")).isNotEmptyDirectory();
        assertThat(new DocsCheck(root).problems()).isEmpty();
    }

    @Test
    void findsDriftedBlocksAndBrokenLinks(@TempDir Path root) throws IOException {
        write(root.resolve("module/pom.xml"), "");
        write(root.resolve("module/src/A.java"), "import a.A;\nimport b.B;\nclass A {\n  one();\n\n  two();\n}\n");
        write(root.resolve("docs/page.md"), "# A `good` page\n```java\nimport c.C;\none();\n```\n");
        write(root.resolve("README.md"), """
                ```java
                import b.B;
                one();
                    two();
                ```
                ```java
                two();
                one();
                ```
                [good](docs/page.md#a-good-page) [far](https://example.org/x) `[code](x)`
                [no file](docs/gone.md) [no heading](docs/page.md#gone)
                """);

        assertThat(new DocsCheck(root).problems())
                .containsExactly(
                        "README.md: no source file has\ntwo();\none();\n",
                        "README.md: broken link docs/gone.md",
                        "README.md: broken link docs/page.md#gone",
                        Path.of("docs", "page.md") + ": no source file has\nimport c.C;\none();\n");
    }

    private static void write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, text);
    }
}
