package dev.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import dev.sluice.lake.Lake;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Real processes, killed and stopped. */
@Timeout(300)
@Tag("slow")
class IngestSignalsTest {
  private static final int EVENTS = 10_000;

  @TempDir Path folder;

  private final List<Process> started = new ArrayList<>();

  private Process start(String... arguments) throws IOException {
    ProcessBuilder builder = Processes.sluice(arguments);
    builder.command().addAll(List.of("--json", "--warehouse", "lake"));
    Process process =
        builder
            .directory(folder.toFile())
            .redirectOutput(folder.resolve("out.json").toFile())
            .start();
    started.add(process);
    return process;
  }

  @AfterEach
  void killAll() throws InterruptedException {
    for (Process process : started) {
      process.destroyForcibly().waitFor();
    }
  }

  @Test
  void aRelativePathKeepsTheValuesOfThePartitionFoldersAboveIt() throws Exception {
    Path day = Files.createDirectories(folder.resolve("day=2025-06-01"));
    String lake = folder.resolve("lake").toString();
    for (Path from : List.of(folder, day)) {
      Files.writeString(day.resolve("a.csv"), from.equals(day) ? "id\n1\n2\n" : "id\n1\n");
      String file = from.relativize(day.resolve("a.csv")).toString();
      ProcessBuilder ingest =
          Processes.sluice("ingest", file, "--table", "db.t", "--warehouse", lake);
      assertThat(ingest.directory(from.toFile()).start().waitFor()).isZero();
    }
    Run scan = Run.of(Map.of(), "", false, "scan", "db.t", "--format", "csv", "--warehouse", lake);
    assertThat(scan.out().lines())
        .containsExactlyInAnyOrder("id,day", "1,2025-06-01", "2,2025-06-01");
  }

  private static void awaitCommit(Process process) throws IOException {
    BufferedReader log = process.errorReader();
    List<String> lines = new ArrayList<>();
    for (String line = log.readLine();
        line == null || !line.contains("\"batch\"");
        line = log.readLine()) {
      assertThat(line).as("the log after %s", lines).isNotNull();
      lines.add(line);
    }
  }

  private JsonNode result() throws IOException {
    return Json.read(Files.readAllBytes(folder.resolve("out.json")), JsonNode.class);
  }

  /** The column n, by Iceberg's own reader. */
  private List<Long> numbers(String table) throws IOException {
    List<Long> numbers = new ArrayList<>();
    try (Lake lake = Lake.local(folder.resolve("lake"));
        CloseableIterable<Record> rows =
            IcebergGenerics.read(lake.table(Lake.tableName(table))).build()) {
      rows.forEach(row -> numbers.add((Long) row.getField("n")));
    }
    numbers.sort(null);
    return numbers;
  }

  /** The log has no key, so it would show any event that was applied twice. */
  @Test
  void killsLoseAndDoubleNothing() throws Exception {
    Random random = new Random(1);
    Map<Integer, Long> live = new HashMap<>();
    List<Long> log = new ArrayList<>();
    List<String> events = new ArrayList<>();
    for (long n = 0; n < EVENTS; n++) {
      int id = random.nextInt(3000);
      int kind = random.nextInt(10);
      String event =
          "{\"op\":\"%s\",\"%s\":{\"id\":"
              + id
              + ",\"n\":"
              + n
              + "},\"source\":{\"db\":\"db\",\"table\":\"%s\"}}";
      if (kind < 3) {
        events.add(event.formatted("c", "after", "log"));
        log.add(n);
      } else if (kind < 5) {
        events.add(event.formatted("d", "before", "keyed"));
        live.remove(id);
      } else {
        events.add(event.formatted("u", "after", "keyed"));
        live.put(id, n);
      }
    }
    String[] command = {"ingest", "events.json", "--key", "db.keyed=id", "--commit-rows", "1000"};
    int kills = Integer.getInteger("sluice.seeds", 3);
    for (int kill = 1; kill <= kills; kill++) {
      // The file grows, so that every run has something to commit.
      Files.write(folder.resolve("events.json"), events.subList(0, EVENTS * kill / (kills + 1)));
      Process process =
          start(Stream.concat(Stream.of(command), Stream.of("--follow")).toArray(String[]::new));
      awaitCommit(process);
      // A batch is logged after its tables have committed, and before its checkpoint is stored.
      Thread.sleep(kill == 1 ? 0 : random.nextInt(300));
      assertThat(process.destroyForcibly().waitFor()).isEqualTo(137);
    }
    Files.write(folder.resolve("events.json"), events);
    assertThat(start(command).waitFor()).isZero();
    assertThat(result().get("events").asLong()).isBetween(1L, EVENTS - 1L);
    assertThat(numbers("db.log")).isEqualTo(log);
    assertThat(numbers("db.keyed")).isEqualTo(live.values().stream().sorted().toList());
  }

  @Test
  void aSignalCommitsTheWholeLinesThatWereRead() throws Exception {
    Process process =
        start(
            "ingest",
            "-",
            "--table",
            "db.t",
            "--follow",
            "--commit-rows",
            "2",
            "--commit-interval",
            "1h");
    process.getOutputStream().write("n\n1\n2\n3\n4".getBytes(UTF_8));
    process.getOutputStream().flush();
    awaitCommit(process);
    process.toHandle().destroy();
    assertThat(process.waitFor()).isZero();
    assertThat(result().get("stopped").asBoolean()).isTrue();
    assertThat(numbers("db.t")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aRunThatIsStoppedShortIsNoSuccess() throws Exception {
    Files.write(
        folder.resolve("a.csv"),
        Stream.concat(Stream.of("n"), IntStream.range(0, EVENTS).mapToObj(String::valueOf))
            .toList());
    Process process =
        start("ingest", "a.csv", "--table", "db.t", "--commit-rows", "10", "--rate-limit", "20");
    awaitCommit(process);
    process.toHandle().destroy();
    assertThat(process.waitFor()).isOne();
    assertThat(numbers("db.t"))
        .isEqualTo(LongStream.range(0, result().get("events").asLong()).boxed().toList());
  }
}
