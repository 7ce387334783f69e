package dev.sluice.bench;

import dev.sluice.testkit.process.PostgresServer;
import java.io.IOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;

/** A table in PostgreSQL. */
final class LivePostgres implements LiveDatabase {
  private static final String RECEIVE = "pg_recvlogical, to nowhere";
  private static final String DEBEZIUM = "Debezium's engine and Iceberg's Flink sink, 8 GB";
  private static final int WIDE_ROWS = 300_000;

  /** One row in ten has a document that is stored out of line, which an update leaves out. */
  private static final String WIDE_TABLE =
      """
      CREATE TABLE wide AS SELECT md5(i::text)::uuid AS id, i AS n, 0 AS version,
        timestamptz '2026-01-01' + i * interval '7.001 s' AS at, i %% 3 = 0 AS open,
        jsonb_build_object('user', i %% 977, 'tags', jsonb_build_array(md5(i || 'a'), i / 7.0)) AS attributes,
        CASE WHEN i %% 10 = 0 THEN (SELECT string_agg(md5(i || '/' || j), ' ') FROM generate_series(1, 150) j) END AS document,
        %s
      FROM generate_series(1, %d) i;
      ALTER TABLE wide ADD PRIMARY KEY (id); CREATE INDEX ON wide (n)
      """;

  private final Workbench bench;
  private final Shape shape;
  private final PostgresServer server;

  enum Shape {
    LINE_ITEMS,
    WIDE
  }

  LivePostgres(Workbench bench, Shape shape) throws Exception {
    this.bench = bench;
    this.shape = shape;
    String fill =
        shape == Shape.WIDE
            ? WIDE_TABLE.formatted(wideColumns(), bench.scaled(WIDE_ROWS))
            : "\\copy lineitem FROM '%s' CSV HEADER"
                .formatted(LineItems.DISTINCT.file(bench.folder, bench.scale));
    server = new PostgresServer("shared_buffers=2GB", "max_wal_size=8GB", "autovacuum=off");
    try (Connection first = server.connect("postgres");
        Statement sql = first.createStatement()) {
      sql.execute("CREATE DATABASE bench");
    }
    if (shape == Shape.WIDE) {
      psql(fill);
    } else {
      psql(
          "CREATE TABLE lineitem (%s)"
              .formatted(Reference.COLUMNS.declarations().replace("string", "text")));
      psql(fill);
      psql("ALTER TABLE lineitem ADD PRIMARY KEY (%s)".formatted(Reference.KEY));
    }
    psql("CREATE PUBLICATION peers FOR TABLE " + table());
  }

  private static String wideColumns() {
    StringBuilder columns = new StringBuilder("i / 3.0::float8 AS score");
    for (int i = 1; i <= 10; i++) {
      columns.append(
          ", (i * %1$d %% 100003 / 100.0)::numeric(12, 2) AS amount%1$d, nullif(i %% (%1$d * 50), 0) AS count%1$d, 'label ' || i %% (%1$d * 9) AS label%1$d"
              .formatted(i));
    }
    return columns.toString();
  }

  private Measurement run(String program, String... arguments)
      throws IOException, InterruptedException {
    ProcessBuilder command =
        new ProcessBuilder(
            server.program(program).toString(),
            "--host=127.0.0.1",
            "--port=" + server.port,
            "--dbname=bench");
    command.command().addAll(List.of(arguments));
    command.environment().putAll(login());
    return Measurement.of(command, bench.folder);
  }

  private Measurement psql(String sql) throws IOException, InterruptedException {
    return run("psql", "--no-psqlrc", "--output=/dev/null", "--command=" + sql);
  }

  /** Returns the first value that the statement gives, or nothing. */
  private String ask(String text) throws SQLException {
    try (Connection connection = connect();
        Statement sql = connection.createStatement()) {
      if (!sql.execute(text)) {
        return "";
      }
      try (ResultSet rows = sql.getResultSet()) {
        return rows.next() ? rows.getString(1) : "";
      }
    }
  }

  @Override
  public String uri() {
    return "postgres://127.0.0.1:%d/bench".formatted(server.port);
  }

  @Override
  public Map<String, String> login() {
    return Map.of("PGUSER", PostgresServer.USER, "PGPASSWORD", PostgresServer.PASSWORD);
  }

  @Override
  public Connection connect() throws SQLException {
    return server.connect("bench");
  }

  @Override
  public String table() {
    return shape == Shape.WIDE ? "wide" : "lineitem";
  }

  @Override
  public List<String> checked() {
    return shape == Shape.WIDE
        ? List.of("n", "version", "attributes", "document")
        : Reference.CHECKED;
  }

  @Override
  public void reset() throws SQLException {
    ask("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots");
    ask("VACUUM ANALYZE");
    ask("CHECKPOINT");
  }

  @Override
  public Measurement dump() throws IOException, InterruptedException {
    return psql("COPY %s TO STDOUT (FORMAT binary)".formatted(table()));
  }

  @Override
  public double copyTarget() {
    return 1.7;
  }

  @Override
  public long update(int transactions) throws SQLException {
    ask(
        "SELECT pg_create_logical_replication_slot(name, 'pgoutput') FROM"
            + " unnest('{receive,debezium}'::text[]) name");
    long updates = 0;
    try (Connection connection = connect();
        Statement sql = connection.createStatement()) {
      for (int i = 0; i < (shape == Shape.WIDE ? transactions / 4 : transactions); i++) {
        updates +=
            sql.executeUpdate(
                shape == Shape.WIDE
                    ? "UPDATE wide SET version = version + 1 WHERE n > %d AND n <= %1$d + 100"
                        .formatted(100 * i)
                    : LiveDatabase.updateOfLineItems(i, transactions, bench.scale));
      }
    }
    return updates;
  }

  @Override
  public void readUpdates(long updates, Results results)
      throws IOException, InterruptedException, SQLException {
    results.add(
        RECEIVE,
        run(
            "pg_recvlogical",
            "--slot=receive",
            "--start",
            "--no-loop",
            "--endpos=" + ask("SELECT pg_current_wal_lsn()"),
            "--option=proto_version=1",
            "--option=publication_names=peers",
            "--fsync-interval=0",
            "--file=/dev/null"));
    if (shape == Shape.LINE_ITEMS) {
      Measurement peer = bench.debezium(server.port, PostgresServer.PASSWORD, updates);
      Workbench.check(Long.parseLong(peer.output().strip()), updates);
      results.add(DEBEZIUM, peer);
    }
  }

  @Override
  public void judgeUpdates(String run, long updates, Results results) {
    results.compare(run, RECEIVE, 1);
    if (shape == Shape.LINE_ITEMS) {
      results.compareSpeed(run, DEBEZIUM, 2);
    }
  }

  @Override
  public void close() {
    server.close();
  }
}
