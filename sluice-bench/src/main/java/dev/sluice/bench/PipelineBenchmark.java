package dev.sluice.bench;

import static dev.sluice.bench.Workbench.NAMESPACE;
import static dev.sluice.bench.Workbench.TABLE;
import static dev.sluice.bench.Workbench.check;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Measures the peak memory of {@code sluice run --once}. */
final class PipelineBenchmark {
  private static final String TO_DUCKDB = "`lineitem` by month, into the lake and on to DuckDB";
  private static final int TO_DUCKDB_MIB = 768;
  private static final String SIX_SOURCES = "Six sources";
  private static final int SIX_SOURCES_MIB = 640;

  private final Workbench bench;
  private final Results results;

  PipelineBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void peakMemory(int rounds) throws IOException, InterruptedException, SQLException {
    for (int round = 0; round < rounds; round++) {
      toDuckDb(bench.reference(Reference.BY_MONTH));
      sixSources(Shape.ORDINARY.csv(bench, bench.scaled(700_000)));
    }
    results.printRuns();
    results.printTargets();
    results.judgePeak(TO_DUCKDB, TO_DUCKDB_MIB);
    results.judgePeak(SIX_SOURCES, SIX_SOURCES_MIB);
  }

  private void toDuckDb(Job job) throws IOException, InterruptedException, SQLException {
    String target = "duckdb:" + bench.warehouse.resolve("copy.duckdb");
    String pipeline =
        """
        sources:
          - from: %s
            table: %s
            key: l_orderkey,l_linenumber
            schema: %s
            partition-by: %s
        deliveries:
          - table: %2$s
            to: %s
        """
            .formatted(
                quoted(job), TABLE, Workbench.schema(), Reference.BY_MONTH, Json.text(target));
    results.add(TO_DUCKDB, runOnce(pipeline, TO_DUCKDB_MIB));
    bench.checkTables(job);
    try (Connection copy = DriverManager.getConnection("jdbc:" + target);
        Statement sql = copy.createStatement();
        ResultSet sums = sql.executeQuery("SELECT count(*), sum(l_orderkey) FROM copy." + TABLE)) {
      sums.next();
      check(
          List.of(sums.getLong(1), sums.getLong(2)),
          List.of(job.expected().rows(), job.expected().firstSum()));
    }
  }

  private void sixSources(Job job) throws IOException, InterruptedException {
    StringBuilder pipeline = new StringBuilder("sources:\n");
    Totals expected = Totals.NONE;
    for (int source = 0; source < 6; source++) {
      pipeline.append(
          """
            - from: %s
              source-id: source%d
              table: %s.items%2$d
              key: id
          """
              .formatted(quoted(job), source, NAMESPACE));
      expected = expected.plus(job.expected());
    }
    results.add(SIX_SOURCES, runOnce(pipeline.toString(), SIX_SOURCES_MIB));
    check(Totals.ofTables(bench.warehouse, NAMESPACE, job.checked()), expected);
  }

  private static String quoted(Job job) {
    return Json.text(job.input().toString());
  }

  private Measurement runOnce(String pipeline, int memoryMib)
      throws IOException, InterruptedException {
    LocalFiles.deleteTree(bench.warehouse);
    Path file =
        Files.writeString(bench.folder.resolve("pipeline.yaml"), "listen: off\n" + pipeline);
    return Measurement.of(bench.sluice(memoryMib, "run", file.toString(), "--once"), bench.folder);
  }
}
