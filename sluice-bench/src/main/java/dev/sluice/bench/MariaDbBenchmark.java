package dev.sluice.bench;

import static dev.sluice.bench.Workbench.MEMORY_MIB;
import static dev.sluice.bench.Workbench.TABLE;
import static dev.sluice.bench.Workbench.check;

import dev.sluice.testkit.process.MySqlServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Times filling a table of MariaDB, in turn with the server's own {@code LOAD DATA}. */
final class MariaDbBenchmark {
  private static final String LOAD_DATA = "mariadb, LOAD DATA";
  private static final String DELIVER = "deliver to MariaDB";
  private static final String LOAD = "load to MariaDB, checksum and analyze off";
  private static final String CHECKED_LOAD = "load to MariaDB";
  private static final double MOST_TIMES = 1.3;

  private final Workbench bench;
  private final Results results;
  private final Map<String, List<Double>> serverSeconds = new LinkedHashMap<>();

  MariaDbBenchmark(Workbench bench, Results results) {
    this.bench = bench;
    this.results = results;
  }

  void againstLoadData(int rounds) throws IOException, InterruptedException, SQLException {
    Path input = LineItems.DISTINCT.file(bench.folder, bench.scale);
    long rows = bench.loadNew(input, List.of()).count("rows_stored");
    try (MySqlServer server = start()) {
      Map<String, String> login = server.delivererTo("bench");
      String target = server.address() + "/bench/lineitem";
      for (int round = 0; round < rounds; round++) {
        List<String> expected = fill(server, LOAD_DATA, loadData(server, input), login);
        check(expected.get(0), Long.toString(rows));
        String state = "--state-dir=" + server.folder.resolve("state" + round);
        ProcessBuilder deliver = bench.sluice(MEMORY_MIB, "deliver", TABLE, "--to", target, state);
        check(fill(server, DELIVER, deliver, login), expected);
        ProcessBuilder load = bench.sluice(MEMORY_MIB, "load", input.toString(), "--to", target);
        check(fill(server, CHECKED_LOAD, load, login), expected);
        load.command().addAll(List.of("--checksum=off", "--analyze=off"));
        check(fill(server, LOAD, load, login), expected);
      }
    }
    results.printRuns();
    results.report.table("Run", "The server's CPU, seconds: median");
    serverSeconds.forEach(
        (name, all) ->
            results.report.row(
                name,
                Report.tenths(Results.median(all.stream().mapToDouble(Double::doubleValue)))));
    results.printTargets();
    for (String run : List.of(DELIVER, LOAD, CHECKED_LOAD)) {
      results.compare(run, LOAD_DATA, MOST_TIMES);
      results.judgePeak(run, MEMORY_MIB);
    }
  }

  static MySqlServer start(String... more) throws IOException {
    try {
      Stream<String> roomy =
          Stream.of("--innodb-buffer-pool-size=2g", "--innodb-log-file-size=512m");
      return new MySqlServer(false, Stream.concat(roomy, Stream.of(more)).toArray(String[]::new));
    } catch (Exception e) {
      throw new IOException("MariaDB did not start", e);
    }
  }

  static ProcessBuilder loadData(MySqlServer server, Path input) {
    return new ProcessBuilder(
        "mariadb",
        "--no-defaults",
        "--local-infile",
        "--user=root",
        "--host=127.0.0.1",
        "--port=" + server.port,
        "--execute=LOAD DATA LOCAL INFILE '%s' INTO TABLE bench.lineitem FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
            .formatted(input));
  }

  static void createTable(MySqlServer server) throws SQLException {
    server.sql(
        "DROP DATABASE IF EXISTS bench",
        "CREATE DATABASE bench",
        "CREATE TABLE bench.lineitem (%s, PRIMARY KEY (%s))"
            .formatted(
                Reference.COLUMNS.declarations().replace("string", "varchar(64)"), Reference.KEY));
  }

  /** Has the command fill a new table. Returns the count of its rows, and a hash of their text. */
  private List<String> fill(
      MySqlServer server, String name, ProcessBuilder command, Map<String, String> login)
      throws IOException, InterruptedException, SQLException {
    createTable(server);
    command.environment().putAll(login);
    Duration before = server.cpuTime();
    results.add(name, Measurement.of(command, bench.folder));
    serverSeconds
        .computeIfAbsent(name, any -> new ArrayList<>())
        .add(server.cpuTime().minus(before).toMillis() / 1000.0);
    try (Connection connection = server.connect("bench");
        Statement sql = connection.createStatement();
        ResultSet found =
            sql.executeQuery(
                "SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', %s))) FROM lineitem"
                    .formatted(LineItems.COLUMNS))) {
      found.next();
      return List.of(found.getString(1), found.getString(2));
    }
  }
}
