package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes, killed with SIGKILL. */
@Tag("slow")
class KillTest {
  private static final int KEYS = 150_000;
  private static final int KILLED = 128 + 9;

  @TempDir Path folder;

  private Process start(String... arguments) throws IOException {
    ProcessBuilder builder = Processes.sluice(arguments);
    builder.command().addAll(List.of("--json", "--warehouse", folder.resolve("lake").toString()));
    return builder
        .directory(folder.toFile())
        .redirectOutput(folder.resolve("out.json").toFile())
        .redirectError(folder.resolve("errors.txt").toFile())
        .start();
  }

  private JsonNode finish(String... arguments) throws Exception {
    assertEnds(start(arguments), 0);
    return Json.read(Files.readAllBytes(folder.resolve("out.json")), JsonNode.class);
  }

  private List<String> files() {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).map(Path::toString).toList();
    } catch (IOException | UncheckedIOException vanished) {
      return files();
    }
  }

  private void killWhenAFileMatches(String pattern, String... arguments) throws Exception {
    Process process = start(arguments);
    while (process.isAlive() && files().stream().noneMatch(file -> file.matches(pattern))) {
      Thread.sleep(2);
    }
    assertEnds(process.destroyForcibly(), KILLED);
  }

  private void assertEnds(Process process, int status) throws Exception {
    assertThat(process.waitFor())
        .as("the exit status, after: %s", Files.readString(folder.resolve("errors.txt")))
        .isEqualTo(status);
  }

  @Test
  void theSameCommandsFinishTheWork() throws Exception {
    Files.write(
        folder.resolve("a.csv"),
        Stream.concat(
                Stream.of("id,part,n"),
                IntStream.range(0, 2 * KEYS).mapToObj(i -> i % KEYS + "," + i % 40 + "," + i))
            .toList());
    String[] load = {"load", "a.csv", "--table", "db.t", "--key", "id", "--partition-by", "part"};
    killWhenAFileMatches(".*/parsed/rows/lock", load);
    killWhenAFileMatches(".*\\.parquet", load);
    JsonNode result = finish(load);
    assertThat(result.get("stages_reused").toString()).contains("parse", "duplicates");
    assertThat(files()).filteredOn(file -> file.endsWith(".parquet")).hasSize(40);
    assertThat(files()).noneMatch(file -> file.contains("/spill/"));

    String[] deliver = {"deliver", "db.t", "--to", "duckdb:target.duckdb"};
    killWhenAFileMatches(".*/target.duckdb", deliver);
    finish(deliver);
    try (Connection duckDb =
            DriverManager.getConnection("jdbc:duckdb:" + folder.resolve("target.duckdb"));
        ResultSet counts =
            duckDb
                .createStatement()
                .executeQuery("SELECT count(*), count(DISTINCT id), min(n) FROM db.t")) {
      assertThat(counts.next()).isTrue();
      assertThat(List.of(counts.getInt(1), counts.getInt(2), counts.getInt(3))).containsOnly(KEYS);
    }
  }
}
