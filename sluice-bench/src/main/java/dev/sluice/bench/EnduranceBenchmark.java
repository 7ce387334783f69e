package dev.sluice.bench;

import static dev.sluice.bench.Report.whole;
import static dev.sluice.bench.SteadyEvents.DATABASE;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.testkit.doris.DorisDouble;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Measures the resident size of {@code ingest} and {@code run} while they follow a growing file for
 * 30 minutes, times the scale. The runs are side by side.
 */
final class EnduranceBenchmark {
  private static final int SECONDS = 30 * 60;
  private static final int EVENTS_A_SECOND = 1000;
  private static final int EVENTS_IN_A_BATCH = 3000;
  private static final String LOGIN = "bench";

  /** The first third has the compiler's warm-up, so the last is compared with the middle one. */
  private static final double MOST_GROWTH = 1.02;

  private record Case(String verb, int memoryMib) {
    String name() {
      return "`%s`, %d MiB".formatted(verb, memoryMib);
    }
  }

  private final Workbench bench;
  private final Results results;

  EnduranceBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void budgets() throws IOException, InterruptedException {
    measure(
        30,
        List.of(
            new Case("ingest", 256),
            new Case("ingest", 512),
            new Case("ingest", 1024),
            new Case("run", 512),
            new Case("run", 1024)));
  }

  void manyTables() throws IOException, InterruptedException {
    measure(300, List.of(new Case("ingest", 512), new Case("run", 512)));
  }

  private void measure(int tables, List<Case> cases) throws IOException, InterruptedException {
    Path folder = bench.folder.resolve("endurance");
    LocalFiles.deleteTree(folder);
    SteadyEvents events =
        new SteadyEvents(Files.createDirectories(folder).resolve("events.json"), tables);
    ExecutorService threads = Executors.newCachedThreadPool();
    Map<Case, Future<Measurement>> runs = new LinkedHashMap<>();
    cases.forEach(each -> runs.put(each, threads.submit(() -> follow(each, events))));
    threads.shutdown();
    do {
      events.append(EVENTS_A_SECOND);
    } while (!threads.awaitTermination(1, TimeUnit.SECONDS));

    Map<Case, Measurement> ended = new LinkedHashMap<>();
    for (Map.Entry<Case, Future<Measurement>> run : runs.entrySet()) {
      try {
        ended.put(run.getKey(), run.getValue().get());
      } catch (ExecutionException e) {
        results.fail(run.getKey().name(), String.valueOf(e.getCause()));
      }
    }
    print(ended);
  }

  private Measurement follow(Case run, SteadyEvents events)
      throws IOException, InterruptedException {
    Path folder = Files.createDirectories(events.file.resolveSibling(run.verb + run.memoryMib));
    Path warehouse = folder.resolve("warehouse");
    Measurement measured;
    try (DorisDouble doris = DorisDouble.start(LOGIN, LOGIN)) {
      ProcessBuilder command =
          run.verb.equals("run")
              ? bench.sluice(warehouse, run.memoryMib, "run", pipeline(folder, events, doris))
              : bench.sluice(
                  warehouse,
                  run.memoryMib,
                  "ingest",
                  events.file.toString(),
                  "--follow",
                  "--key=id",
                  "--commit-rows=" + EVENTS_IN_A_BATCH);
      command.environment().putAll(Map.of("DORIS_USER", LOGIN, "DORIS_PASSWORD", LOGIN));
      // The heap would fill in the end. Full from the start, it hides no growth outside it.
      command
          .environment()
          .merge("SLUICE_JAVA_OPTS", "-XX:+AlwaysPreTouch", (given, own) -> given + " " + own);
      measured =
          Measurement.stoppedAfter(Duration.ofSeconds(bench.scaled(SECONDS)), command, folder);
    }
    long committed =
        logged(measured, "batch").stream().mapToLong(line -> line.get("events").asLong()).sum();
    Workbench.check(
        Totals.ofTables(warehouse, DATABASE, SteadyEvents.COLUMNS), events.expected(committed));
    return measured;
  }

  private static String pipeline(Path folder, SteadyEvents events, DorisDouble doris)
      throws IOException {
    String text =
        """
        listen: 0
        sources:
          - from: %s
            key: id
            commit-rows: %d
        deliveries:
          - table: %s.*
            to: doris://%s/%3$s
        """
            .formatted(
                Json.text(events.file.toString()),
                EVENTS_IN_A_BATCH,
                DATABASE,
                doris.frontend().getAuthority());
    return Files.writeString(folder.resolve("pipeline.yaml"), text).toString();
  }

  private static List<JsonNode> logged(Measurement run, String key) throws IOException {
    return run.logLines().stream().filter(line -> line.has(key)).toList();
  }

  private void print(Map<Case, Measurement> runs) throws IOException {
    results.report.table(
        "Run", "Peak resident, MiB", "First third", "Middle", "Last", "Batches", "Deliveries");
    for (Map.Entry<Case, Measurement> entry : runs.entrySet()) {
      Measurement run = entry.getValue();
      results.add(entry.getKey().name(), run);
      results.report.row(
          entry.getKey().name(),
          whole(run.peakMebibytes()),
          whole(run.levelMebibytes(0, 3)),
          whole(run.levelMebibytes(1, 3)),
          whole(run.levelMebibytes(2, 3)),
          whole(logged(run, "batch").size()),
          whole(logged(run, "windows").size()));
    }
    results.printTargets();
    runs.forEach(
        (each, run) -> {
          results.judgePeak(each.name(), each.memoryMib);
          results.judge(
              "Last third / middle: " + each.name(),
              (double) run.levelMebibytes(2, 3) / run.levelMebibytes(1, 3),
              MOST_GROWTH);
        });
  }
}
