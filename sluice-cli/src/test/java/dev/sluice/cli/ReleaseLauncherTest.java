package dev.sluice.cli;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testkit.process.Child;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The script, with the test's class path laid out as in the release archive. */
@Tag("slow")
@EnabledOnOs(OS.LINUX)
class ReleaseLauncherTest {
  private static final String EVENT =
      """
      {"op":"c","before":null,"after":{"id":1},"source":{"db":"shop","table":"orders"}}
      """;

  @TempDir static Path release;
  @TempDir Path folder;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeAll
  static void layOut() throws IOException {
    Path lib = Files.createDirectory(release.resolve("lib"));
    int number = 1000;
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      Path source = Path.of(entry);
      number++;
      if (Files.isRegularFile(source)) {
        Files.createSymbolicLink(lib.resolve(number + "-" + source.getFileName()), source);
      } else if (Files.isDirectory(source)) {
        String jar = lib.resolve(number + "-sluice-part.jar").toString();
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(tool.run(System.out, System.err, "cf", jar, "-C", entry, ".")).isZero();
      }
    }
    Files.copy(
        Path.of(System.getProperty("sluice.checkout"), "sluice"),
        Files.createDirectory(release.resolve("bin")).resolve("sluice"),
        COPY_ATTRIBUTES);
  }

  @BeforeEach
  void keepToTheFolder() throws IOException {
    Path temporary = Files.createDirectory(folder.resolve("tmp"));
    environment.put("JAVA_HOME", System.getProperty("java.home"));
    environment.put("XDG_CACHE_HOME", folder.resolve("the cache").toString());
    environment.put("TMPDIR", temporary.toString());
    environment.put("SLUICE_JAVA_OPTS", "-Djava.io.tmpdir=" + temporary);
  }

  private Child start(String arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(release.resolve("bin/sluice").toString()));
    command.addAll(List.of(arguments.split(" ")));
    return Child.start(folder, environment, command);
  }

  private String run(String arguments) throws Exception {
    try (Child child = start(arguments)) {
      assertThat(child.finish()).as(child::output).isZero();
      return child.output();
    }
  }

  private List<Path> archives() throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      return files.filter(file -> file.toString().endsWith(".jsa")).toList();
    }
  }

  @Test
  void firstUseFillsTheCacheAndAKillLeavesNothingBehind() throws Exception {
    try (Child one = start("--version");
        Child two = start("--version");
        Child three = start("--version")) {
      for (Child each : List.of(one, two, three)) {
        assertThat(each.finish()).isZero();
        assertThat(each.output()).startsWith("sluice ").hasLineCount(1);
      }
    }
    assertThat(archives()).hasSize(1);

    Files.writeString(folder.resolve("events.json"), EVENT);
    Files.writeString(
        folder.resolve("p.yaml"),
        """
        {listen: off, memory: 900m, deliveries: [{table: shop.orders, to: "duckdb:copy.db"}],
         sources: [{from: events.json, format: debezium, key: id, commit-interval: 100ms}]}
        """);
    try (Child pipeline = start("run p.yaml")) {
      pipeline.await("a delivery", () -> Files.exists(folder.resolve("copy.db")));
      Path process = Path.of("/proc/" + pipeline.pid());
      assertThat(process.resolve("exe").toRealPath()).hasFileName("java");
      assertThat(ProcessHandle.of(pipeline.pid()).orElseThrow().children()).isEmpty();
      List<String> mapped = Files.readAllLines(process.resolve("maps"));
      for (String name : List.of("sqlitejdbc", "zstd", "snappy", "rocksdb", "duckdb", ".jsa")) {
        assertThat(mapped).as(name).anyMatch(line -> line.matches(".*/the cache/.*" + name + ".*"));
      }
    }
    assertThat(folder.resolve("tmp")).isEmptyDirectory();
  }

  @Test
  void aSmallBudgetMakesNoArchiveAndTheTemporaryFolderStandsIn() throws Exception {
    Files.createFile(folder.resolve("the cache"));
    Files.writeString(folder.resolve("a.csv"), "id\n1\n");

    assertThat(run("load a.csv --table a.b --memory 256m --json")).contains("\"rows_stored\":1");
    assertThat(folder.resolve("tmp")).isDirectoryRecursivelyContaining("glob:**sqlitejdbc.so");
    assertThat(archives()).isEmpty();
  }

  @Test
  void worksWithNoCacheOnManyCores() throws Exception {
    environment.put("TMPDIR", Files.createFile(folder.resolve("the cache")).toString());
    environment.merge(
        "SLUICE_JAVA_OPTS",
        " -XX:ActiveProcessorCount=16 -XX:+PrintCommandLineFlags",
        String::concat);
    Files.writeString(folder.resolve("a.csv"), "id\n1\n");

    assertThat(run("load a.csv --table a.b --json"))
        .contains("\"rows_stored\":1", "-XX:+UseParallelGC")
        .doesNotContain("SharedArchiveFile");
  }
}
