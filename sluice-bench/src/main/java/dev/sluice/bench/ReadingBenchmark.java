package dev.sluice.bench;

import static dev.sluice.bench.DuckDbPeer.literal;
import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.TABLE;
import static dev.sluice.bench.Workbench.check;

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
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** Times the commands that read the reference table, in turn with DuckDB reading its files. */
final class ReadingBenchmark {
  private static final String EXPORT = "DuckDB, export as CSV";
  private static final String CREATE = "DuckDB, CREATE TABLE AS";
  private static final String SCAN = "scan --format csv";
  private static final String DELIVER = "deliver to DuckDB";
  private static final String VERIFY = "verify against DuckDB";
  private static final String ONE_ROW = "load of one row into a new table";
  private static final String SCATTERED = "load of 1,000 scattered rows";
  private static final int SCATTERED_ROWS = 1000;

  private final Workbench bench;
  private final Results results;

  ReadingBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void againstDuckDb(int rounds) throws IOException, InterruptedException, SQLException {
    Path input = LineItems.REFERENCE.file(bench.folder, bench.scale);
    long rows = bench.loadNew(input, Workbench.BY_MONTH).count("rows_stored");
    for (int round = 0; round < rounds; round++) {
      export();
      copyAndVerify(rows);
    }
    for (int round = 0; round < rounds; round++) {
      loadFew(input, rows, round);
    }
    results.printRuns();
    results.printTargets();
    results.compare(SCAN, EXPORT, 1.0);
    results.compare(VERIFY, EXPORT, 2.0);
    results.compare(DELIVER, CREATE, 1.5);
    results.compare(SCATTERED, ONE_ROW, 2.0);
    List.of(SCAN, VERIFY, DELIVER, SCATTERED).forEach(run -> results.judgePeak(run, MEMORY_MIB));
  }

  private void export() throws IOException, InterruptedException, SQLException {
    Path theirs = bench.folder.resolve("theirs.csv");
    Path ours = bench.folder.resolve("ours.csv");
    results.add(
        EXPORT,
        duckDb(
            "COPY (FROM %s) TO %s"
                .formatted(Contents.files(bench.dataFolder()), literal(theirs.toString()))));
    ProcessBuilder scan =
        new ProcessBuilder(
            "sh", "-c", "exec \"$@\" >\"$0\"", ours.toString(), bench.launcher.toString());
    scan.command()
        .addAll(
            List.of(
                "scan",
                TABLE,
                "--format",
                "csv",
                "--memory",
                MEMORY_MIB + "m",
                "--warehouse",
                bench.warehouse.toString()));
    results.add(SCAN, Measurement.of(scan, bench.folder));
    check(digest(ours), digest(theirs));
    Files.delete(theirs);
    Files.delete(ours);
  }

  /** The count of a file's rows, and a hash of their text, in any order. */
  private static String digest(Path csv) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
        Statement sql = connection.createStatement();
        ResultSet found =
            sql.executeQuery(
                "SELECT count(*) || ' ' || sum(hash(t)) FROM read_csv(%s, all_varchar = true) t"
                    .formatted(literal(csv.toString())))) {
      found.next();
      return found.getString(1);
    }
  }

  private void copyAndVerify(long rows) throws IOException, InterruptedException {
    Path folder = Files.createDirectories(bench.folder.resolve("copies"));
    results.add(
        CREATE,
        duckDb(
            "ATTACH %s AS copy".formatted(literal(folder.resolve("theirs.duckdb").toString())),
            "CREATE TABLE copy.items AS FROM " + Contents.files(bench.dataFolder())));
    String target = "duckdb:" + folder.resolve("ours.duckdb");
    String state = "--state-dir=" + folder.resolve("state");
    check(sluice(DELIVER, "deliver", TABLE, "--to", target, state).count("rows"), rows);
    check(sluice(VERIFY, "verify", TABLE, "--against", target, state).count("other_rows"), rows);
    LocalFiles.deleteTree(folder);
  }

  /** Each round replaces other rows. */
  private void loadFew(Path input, long rows, int round) throws IOException, InterruptedException {
    long step = Math.max(1, rows / SCATTERED_ROWS);
    AtomicLong line = new AtomicLong(-1);
    List<String> few;
    try (Stream<String> lines = Files.lines(input)) {
      few =
          lines
              .filter(text -> line.incrementAndGet() == 0 || line.get() % step == round % step)
              .limit(1 + SCATTERED_ROWS)
              .toList();
    }
    Path one = Files.write(bench.folder.resolve("one-row.csv"), few.subList(0, 2));
    Path scattered = Files.write(bench.folder.resolve("scattered.csv"), few);
    check(
        sluice(ONE_ROW, "load", one.toString(), "--table", TABLE + round).count("rows_stored"), 1L);
    check(
        sluice(SCATTERED, "load", scattered.toString(), "--table", TABLE).count("rows_displaced"),
        few.size() - 1L);
  }

  private Measurement duckDb(String... statements) throws IOException, InterruptedException {
    return bench.peer(List.of(), DuckDbStatements.class, statements);
  }

  private Measurement sluice(String name, String... arguments)
      throws IOException, InterruptedException {
    Measurement run = Measurement.of(bench.sluice(MEMORY_MIB, arguments), bench.folder);
    results.add(name, run);
    return run;
  }
}
