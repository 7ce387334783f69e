package dev.sluice.bench;

import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.check;

import dev.sluice.internal.io.LocalFiles;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Times following a database: its first copy, a backlog of updates, and a run with nothing new. */
final class LiveBenchmark {
  private static final String DUMP = "The server's own dump, to nowhere";
  private static final String COPY = "Sluice, first copy";
  private static final String UPDATES = "Sluice, updates";
  private static final String IDLE = "Sluice, nothing new";
  private static final int TRANSACTIONS = 10_000;

  private final Workbench bench;
  private final Results results;

  LiveBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void run(LiveDatabase.Starter starter, int rounds)
      throws IOException, InterruptedException, SQLException {
    long rows = 0;
    long updates = 0;
    try (LiveDatabase database = start(starter)) {
      for (int round = 0; round < rounds; round++) {
        LocalFiles.deleteTree(bench.warehouse);
        database.reset();
        results.add(DUMP, database.dump());
        rows = ingest(database, COPY).count("rows_written");
        updates = database.update(bench.scaled(TRANSACTIONS));
        database.readUpdates(updates, results);
        check(ingest(database, UPDATES).count("events"), updates);
        check(ingest(database, IDLE).count("events"), 0L);
      }
      check(Totals.ofTables(bench.warehouse, "bench", database.checked()), totals(database));
      results.report.paragraph("%,d rows, and %,d updates.".formatted(rows, updates));
      results.printRuns();
      results.printTargets();
      results.compare(COPY, DUMP, database.copyTarget());
      results.judgeAtLeast(
          "Thousand rows a CPU-second: " + COPY, rows / results.medianCpuSeconds(COPY) / 1000, 570);
      database.judgeUpdates(UPDATES, updates, results);
    }
    results.judge("Seconds: " + IDLE, results.medianSeconds(IDLE), 2.3);
    results.judgePeak(COPY, MEMORY_MIB);
    results.judgePeak(UPDATES, MEMORY_MIB);
  }

  private LiveDatabase start(LiveDatabase.Starter starter) throws IOException {
    try {
      return starter.start(bench);
    } catch (Exception e) {
      throw new IOException("The database could not be made: " + e, e);
    }
  }

  private Measurement ingest(LiveDatabase database, String name)
      throws IOException, InterruptedException {
    ProcessBuilder command = bench.sluice(MEMORY_MIB, "ingest", database.uri());
    command.environment().putAll(database.login());
    Measurement run = Measurement.of(command, bench.folder);
    results.add(name, run);
    return run;
  }

  private static Totals totals(LiveDatabase database) throws SQLException {
    Totals totals = Totals.NONE;
    try (Connection connection = database.connect();
        Statement sql = connection.createStatement()) {
      connection.setAutoCommit(false);
      sql.setFetchSize(10_000);
      try (ResultSet rows =
          sql.executeQuery(
              "SELECT %s FROM %s"
                  .formatted(String.join(", ", database.checked()), database.table()))) {
        while (rows.next()) {
          List<String> values = new ArrayList<>();
          while (values.size() < database.checked().size()) {
            values.add(rows.getString(values.size() + 1));
          }
          totals = totals.plus(Totals.ofRow(values));
        }
      }
    }
    return totals;
  }
}
