package dev.sluice.bench;

import dev.sluice.testkit.process.MySqlServer;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;

/** Line items in MariaDB. */
final class LiveMariaDb implements LiveDatabase {
  /** Twice what the first release managed on the machine of the docs. */
  private static final double THOUSAND_UPDATES_A_SECOND = 132;

  private final Workbench bench;
  private final MySqlServer server;

  LiveMariaDb(Workbench bench) throws IOException, InterruptedException, SQLException {
    this.bench = bench;
    Path input = LineItems.DISTINCT.file(bench.folder, bench.scale);
    server = MariaDbBenchmark.start("--log-bin=log", "--binlog-format=ROW");
    MariaDbBenchmark.createTable(server);
    ProcessBuilder load = MariaDbBenchmark.loadData(server, input);
    load.command().add("--init-command=SET sql_log_bin = 0");
    Measurement.of(load, bench.folder);
  }

  @Override
  public String uri() {
    return server.address() + "/bench?ssl-mode=disabled";
  }

  @Override
  public Map<String, String> login() {
    return Map.of("MYSQL_USER", MySqlServer.USER, "MYSQL_PASSWORD", MySqlServer.PASSWORD);
  }

  @Override
  public Connection connect() throws SQLException {
    return server.connect("bench");
  }

  @Override
  public String table() {
    return "lineitem";
  }

  @Override
  public List<String> checked() {
    return Reference.CHECKED;
  }

  @Override
  public void reset() throws SQLException {
    server.sql("RESET MASTER");
  }

  @Override
  public Measurement dump() throws IOException, InterruptedException {
    return Measurement.of(
        new ProcessBuilder(
            "mariadb-dump",
            "--no-defaults",
            "--user=root",
            "--host=127.0.0.1",
            "--port=" + server.port,
            "--single-transaction",
            "--result-file=/dev/null",
            "bench"),
        bench.folder);
  }

  @Override
  public double copyTarget() {
    return 1.5;
  }

  @Override
  public long update(int transactions) throws SQLException {
    long updates = 0;
    try (Connection connection = connect();
        Statement sql = connection.createStatement()) {
      for (int i = 0; i < transactions; i++) {
        updates += sql.executeUpdate(LiveDatabase.updateOfLineItems(i, transactions, bench.scale));
      }
    }
    return updates;
  }

  /** Its own tool only prints the log, so there is nothing to compare with. */
  @Override
  public void readUpdates(long updates, Results results) {}

  @Override
  public void judgeUpdates(String run, long updates, Results results) {
    results.judgeAtLeast(
        "Thousand updates a second: " + run,
        updates / results.medianSeconds(run) / 1000,
        THOUSAND_UPDATES_A_SECOND);
  }

  @Override
  public void close() {
    server.close();
  }
}
