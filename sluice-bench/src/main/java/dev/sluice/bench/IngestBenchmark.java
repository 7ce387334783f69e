package dev.sluice.bench;

import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.TABLE;
import static dev.sluice.bench.Workbench.check;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.internal.io.LocalFiles;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/** Measures {@code sluice ingest}. Iceberg's own reader checks the tables of each first round. */
final class IngestBenchmark {
  private static final String FLINK = "Flink, 8 GB";
  private static final String SLUICE = "Sluice";
  private static final String BY_DAY = "Sluice, by day";
  private static final String SINK = "Sluice's Flink sink, 1 GB, by ";
  private static final int EVENT_TABLES = 200;
  private static final String JACKSON = "Jackson, tokenizing";

  private final Workbench bench;
  private final Results results;

  IngestBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void againstFlink(int rounds) throws IOException, InterruptedException {
    Job job = bench.reference(Reference.BY_MONTH);
    for (int round = 0; round < rounds; round++) {
      upsert(SLUICE, job, flink(job), round);
    }
    results.printRuns();
    results.printTargets();
    results.compareSpeed(SLUICE, FLINK, 8);
    results.judgePeak(SLUICE, MEMORY_MIB);
    Headlines.store(bench, "ingest", results, List.of(SLUICE, FLINK));
  }

  void byDayAndSink(int rounds) throws IOException, InterruptedException {
    Job job = bench.reference(Reference.BY_DAY);
    for (int round = 0; round < rounds; round++) {
      upsert(BY_DAY, job, flink(job), round);
      for (String unit : List.of("month", "day")) {
        results.add(SINK + unit, bench.sink(job.input(), unit + "(l_shipdate)"));
        if (round == 0) {
          bench.checkTables(job);
        }
      }
    }
    results.printRuns();
    results.printTargets();
    results.compare(SINK + "month", FLINK, 0.25);
    results.judgePeak(BY_DAY, MEMORY_MIB);
  }

  /** Runs the peer, always by month, and returns the rows that it wrote. */
  private long flink(Job job) throws IOException, InterruptedException {
    Measurement flink = bench.flink(job.input());
    results.add(FLINK, flink);
    return Long.parseLong(flink.output().strip());
  }

  private void upsert(String name, Job job, long events, int round)
      throws IOException, InterruptedException {
    Measurement run = ingest(job, List.of());
    results.add(name, run);
    check(run.count("events"), events);
    check(run.count("rows_written") - run.count("rows_deleted"), job.expected().rows());
    if (round == 0) {
      printFiles(name, run);
      bench.checkTables(job);
      checkOneFileEach();
    }
  }

  private void checkOneFileEach() throws IOException {
    try (Lake lake = Lake.local(bench.warehouse)) {
      Table table = lake.table(Lake.tableName(TABLE));
      Set<String> written = new HashSet<>();
      try (CloseableIterable<FileScanTask> files = table.newScan().planFiles()) {
        for (FileScanTask file : files) {
          if (!written.add(file.file().dataSequenceNumber() + " " + file.partition())) {
            throw new IllegalStateException(
                "A commit has two files in the partition of " + file.file().location());
          }
        }
      }
    }
  }

  void againstTokenizer(int rounds) throws IOException, InterruptedException {
    int events = bench.scaled(10_000_000);
    Job job = ChangeEvents.job(bench.folder, events, EVENT_TABLES);
    Path input = job.input();
    results.report.paragraph(Files.size(input) / events + " bytes an event.");
    String tenth = Integer.toString(events / 10);
    Map<String, List<String>> runs = new LinkedHashMap<>();
    runs.put("Sluice", List.of());
    runs.put("Sluice, a commit each tenth", List.of("--commit-rows", tenth));
    runs.put(
        "Sluice, a commit each tenth, format 3",
        List.of("--commit-rows", tenth, "--format-version", "3"));
    Map<String, List<Double>> slowing = new LinkedHashMap<>();
    for (int round = 0; round < rounds; round++) {
      results.add(
          JACKSON, bench.peer(List.of("-XX:+UseSerialGC"), TokenizerPeer.class, input.toString()));
      for (Map.Entry<String, List<String>> each : runs.entrySet()) {
        Measurement run = ingest(job, each.getValue());
        results.add(each.getKey(), run);
        check(run.count("events"), (long) events);
        if (!each.getValue().isEmpty()) {
          List<JsonNode> commits = run.logLines();
          check(commits.size(), 10);
          slowing
              .computeIfAbsent(each.getKey(), name -> new ArrayList<>())
              .add(
                  commits.get(9).get("seconds").asDouble()
                      / commits.get(1).get("seconds").asDouble());
        }
        if (round == 0) {
          printFiles(each.getKey(), run);
          bench.checkTables(job);
        }
      }
    }
    results.printRuns();
    results.printTargets();
    for (String name : runs.keySet()) {
      results.compare(name, JACKSON, name.equals("Sluice") ? 3 : 7);
      results.judgePeak(name, MEMORY_MIB);
    }
    slowing.forEach(
        (name, ratios) ->
            results.judge(
                "Last tenth / second: " + name,
                Results.median(ratios.stream().mapToDouble(ratio -> ratio)),
                2));
  }

  private Measurement ingest(Job job, List<String> options)
      throws IOException, InterruptedException {
    LocalFiles.deleteTree(bench.warehouse);
    ProcessBuilder command = bench.sluice(MEMORY_MIB, "ingest", job);
    command.command().addAll(options);
    return Measurement.of(command, bench.folder);
  }

  private void printFiles(String name, Measurement run) throws IOException {
    results.report.paragraph(
        name
            + ", data files + delete files (seconds) of each commit: "
            + run.logLines().stream()
                .map(
                    line ->
                        line.get("data_files")
                            + " + "
                            + line.get("delete_files")
                            + " ("
                            + line.get("seconds")
                            + ")")
                .collect(Collectors.joining(", ")));
  }
}
