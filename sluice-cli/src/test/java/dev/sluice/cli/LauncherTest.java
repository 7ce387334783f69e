package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The script's own messages, in a checkout that has never been built. */
class LauncherTest {
  @TempDir Path folder;

  private String runWithout(Path javaHome) throws Exception {
    Path tools = Files.createDirectories(folder.resolve("bin"));
    for (String tool : List.of("bash", "sed", "head")) {
      Path found =
          Arrays.stream(System.getenv("PATH").split(":"))
              .map(entry -> Path.of(entry, tool))
              .filter(Files::isExecutable)
              .findFirst()
              .orElseThrow();
      Files.createSymbolicLink(tools.resolve(tool), found);
    }
    Path script =
        Files.copy(
            Path.of(System.getProperty("sluice.checkout"), "sluice"),
            folder.resolve("sluice"),
            StandardCopyOption.COPY_ATTRIBUTES);
    ProcessBuilder builder =
        new ProcessBuilder(script.toString(), "demo").redirectErrorStream(true);
    builder.environment().clear();
    builder.environment().put("PATH", tools.toString());
    if (javaHome != null) {
      builder.environment().put("JAVA_HOME", javaHome.toString());
    }
    Process process = builder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).isEqualTo(1);
    return output;
  }

  @Test
  void saysThatJavaIsMissing() throws Exception {
    assertThat(runWithout(null)).startsWith("sluice: Java was not found").hasLineCount(1);
  }

  @Test
  void saysThatMavenIsMissing() throws Exception {
    assertThat(runWithout(Path.of(System.getProperty("java.home"))))
        .startsWith("sluice: Maven was not found")
        .hasLineCount(1);
  }

  @Test
  void saysThatJavaIsTooOld() throws Exception {
    Path java =
        Files.writeString(
            Files.createDirectories(folder.resolve("old/bin")).resolve("java"),
            "#!/bin/sh\necho 'openjdk version \"1.8.0_402\"' >&2\n");
    assertThat(java.toFile().setExecutable(true)).isTrue();
    assertThat(runWithout(folder.resolve("old")))
        .contains("is not Java 17 or later")
        .hasLineCount(1);
  }
}
