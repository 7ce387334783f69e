package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Release;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The examples that every build compiles are still those that each release's manual gave. */
@Tag("slow")
class UpgradeExamplesTest {
  private static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

  @ParameterizedTest
  @EnumSource(Release.class)
  void noneIsMissingOrAltered(Release release) throws Exception {
    assertCopied(release, "docs/library.md", "sluice-cli", "LibraryExamples.java");
    assertCopied(release, "docs/flink.md", "sluice-flink", "FlinkExamples.java");
  }

  private static void assertCopied(Release release, String page, String module, String file)
      throws Exception {
    String folder = "src/test/java/example/" + release.name().toLowerCase(Locale.ROOT);
    Path copy = Path.of(System.getProperty("sluice.checkout"), module, folder, file);
    List<String> examples =
        EXAMPLE.matcher(release.text(page)).results().map(found -> code(found.group(1))).toList();
    assertThat(examples).isNotEmpty();
    assertThat(code(Files.readString(copy))).as("%s", copy).contains(examples);
  }

  /** Leaves out the comments and the layout, which the formatter changes. */
  private static String code(String text) {
    return text.replaceAll("(?<!:)//.*|\\s", "");
  }
}
