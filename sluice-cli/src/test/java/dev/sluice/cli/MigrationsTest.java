package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.lake.Lake;
import dev.sluice.testkit.process.MySqlServer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Takes a pipeline through migrations of its source, under writes that never bring a table below
 * {@code -Dsluice.rows} rows. Neither the lake nor a MariaDB target may ever show fewer.
 */
@Tag("slow")
class MigrationsTest {
  private static final int ROWS = Integer.getInteger("sluice.rows", 6000);

  @TempDir Path folder;

  @Test
  void postgres() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder);
        Connection writer = db.connect()) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, n int, note text) PARTITION BY RANGE (id)",
          "CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10000000)",
          "INSERT INTO t SELECT i, 0, 'note ' || i FROM generate_series(1, %d) i".formatted(ROWS));
      try (Watched run = new Watched(db.uri(), db.database, db.environment)) {
        run.write(writer, MigrationsTest::ordinaryWrites);
        db.sql("ALTER TABLE t ADD COLUMN status text DEFAULT 'open'");
        run.killInMidCopy();
        run.awaitAllRows("status = 'open'");
        db.sql(
            "CREATE TABLE t2 (LIKE t INCLUDING ALL)",
            "ALTER TABLE t ATTACH PARTITION t2 FOR VALUES FROM (10000000) TO (20000000)");
        db.sql("INSERT INTO t VALUES (10000000, 0, 'attached')");
        run.awaitTarget("SELECT COUNT(*) FROM t WHERE id = 10000000", 1);
        db.sql("ALTER TABLE t RENAME COLUMN note TO remark");
        run.awaitAllRows("remark IS NOT NULL");
        run.end();
      }
      db.assertSame("t");
    }
  }

  @Test
  void mariaDb() throws Exception {
    try (MySqlFixture db = new MySqlFixture(folder);
        Connection writer = db.server.connect(db.database)) {
      db.sql(
          "CREATE TABLE parent (id INT PRIMARY KEY)",
          "CREATE TABLE t (id INT PRIMARY KEY, n INT, note TEXT, parent INT, FOREIGN KEY (parent)"
              + " REFERENCES parent (id) ON DELETE CASCADE)");
      db.fill("t", ROWS, "n, 0, CONCAT('note ', n), NULL");
      String uri = db.server.address() + "/" + db.database;
      try (Watched run = new Watched(uri, db.database, db.environment)) {
        run.write(
            writer,
            step ->
                List.of(
                    "INSERT INTO parent VALUES (%d)".formatted(step),
                    "INSERT INTO t (id, n, note, parent) VALUES (-1 - %d, 0, 'child', %1$d)"
                        .formatted(step),
                    "DELETE FROM parent WHERE id < %d".formatted(step - 3)));
        run.awaitTarget("SELECT -MIN(id) FROM t", 100);
        assertThat(run.notes("a foreign key")).isZero();
        run.write(writer, MigrationsTest::ordinaryWrites);
        db.sql("ALTER TABLE t ADD COLUMN status VARCHAR(9) DEFAULT 'open'");
        run.killInMidCopy();
        run.awaitAllRows("status = 'open'");
        db.sql("ALTER TABLE t RENAME COLUMN note TO remark");
        run.awaitAllRows("remark IS NOT NULL");
        run.end();
      }
      db.assertSame("t", "parent");
    }
  }

  /** They name no column that a migration renames. */
  private static List<String> ordinaryWrites(int step) {
    return List.of(
        "UPDATE t SET n = n + 1 WHERE id = " + (1 + new Random(step).nextInt(ROWS)),
        "UPDATE t SET id = %d WHERE id = %d".formatted(ROWS + 1 + step, 1 + step));
  }

  /** A pipeline whose target is counted all the time, and each of whose snapshots is counted. */
  private final class Watched implements AutoCloseable {
    private final MySqlServer server = MySqlServer.shared();
    private final Map<String, String> environment;
    private final String database;
    private final String target;
    private final String yaml;
    private final Connection reader;
    private final AtomicLong least = new AtomicLong(Long.MAX_VALUE);
    private final Loop counting;
    private final long firstWhole;
    private RunningPipeline pipeline;
    private Loop writing;

    Watched(String source, String database, Map<String, String> login) throws Exception {
      this.database = database;
      String name = "migrated_" + System.nanoTime();
      environment = new HashMap<>(server.delivererTo(name));
      server.sql("CREATE DATABASE " + name);
      if (login.containsKey("MYSQL_USER")) {
        server.sql("GRANT ALL ON %s.* TO %s".formatted(name, MySqlServer.USER));
      }
      environment.putAll(login);
      target = server.address() + "/" + name;
      yaml =
          """
          warehouse: lake
          sources:
            - {from: '%s', commit-interval: 300ms, rate-limit: %d}
          deliveries:
            - {table: %s.t, to: '%s', interval: 200ms}
          """
              .formatted(source, ROWS / 2, database, target);
      reader = server.connect(name);
      pipeline = new RunningPipeline(folder, environment, yaml);
      awaitTarget("SELECT COUNT(*) FROM t", ROWS);
      firstWhole = inLake(table -> table.currentSnapshot().sequenceNumber());
      Connection counter = server.connect(name);
      counting =
          new Loop(
              step -> least.accumulateAndGet(number(counter, "SELECT COUNT(*) FROM t"), Math::min),
              counter);
    }

    private long inLake(ToLongFunction<Table> question) throws Exception {
      try (Lake lake = Lake.local(folder.resolve("lake"))) {
        return question.applyAsLong(lake.table(TableIdentifier.of(database, "t")));
      }
    }

    void write(Connection writer, IntFunction<List<String>> statements) throws Exception {
      stopWriting();
      writing =
          new Loop(
              step -> MySqlServer.execute(writer, statements.apply(step).toArray(String[]::new)),
              () -> {});
    }

    private void stopWriting() throws Exception {
      try (Loop last = writing) {
        writing = null;
      }
    }

    int notes(String text) {
      return pipeline.process.output().split(text, -1).length - 1;
    }

    void awaitNote(String text) throws Exception {
      pipeline.process.await(text, () -> notes(text) > 0);
    }

    /** The rate limit makes a copy last two seconds, and so several commits. */
    void killInMidCopy() throws Exception {
      pipeline.process.await("the new column", () -> notes("status|ALTER TABLE") > 0);
      int batches = pipeline.events("batch").size();
      pipeline.process.await("a commit", () -> pipeline.events("batch").size() > batches + 1);
      pipeline.close();
      pipeline = new RunningPipeline(folder, environment, yaml);
    }

    void awaitTarget(String query, long atLeast) throws Exception {
      Callable<Boolean> reached =
          () -> {
            try {
              return number(reader, query) >= atLeast;
            } catch (SQLException tableOrColumnIsNotThereYet) {
              return false;
            }
          };
      pipeline.process.await(query, reached);
    }

    void awaitAllRows(String condition) throws Exception {
      awaitTarget("SELECT COUNT(*) FROM t WHERE " + condition, ROWS);
    }

    void end() throws Exception {
      stopWriting();
      assertThat(pipeline.process.stop()).as(pipeline.process.output()).isZero();
      pipeline = new RunningPipeline(folder, environment, yaml, "--once");
      assertThat(pipeline.process.finish()).as(pipeline.process.output()).isZero();
      counting.close();
      assertThat(least.get()).as("the fewest rows in the target").isBetween((long) ROWS, 2L * ROWS);
      assertThat(inLake(this::fewestRows))
          .as("the fewest rows in the lake")
          .isBetween((long) ROWS, 2L * ROWS);
      assertThat(inLake(table -> table.schema().findField("note") == null ? 0 : 1)).isZero();
      assertThat(
              number(
                  reader,
                  "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE()"
                      + " AND column_name LIKE 'note%'"))
          .isZero();
      String lake = folder.resolve("lake").toString();
      Run.of(
              environment,
              "",
              false,
              "verify",
              database + ".t",
              "--against",
              target,
              "--warehouse",
              lake)
          .succeeded();
    }

    private long fewestRows(Table table) {
      long fewest = Long.MAX_VALUE;
      for (Snapshot snapshot : table.snapshots()) {
        if (snapshot.sequenceNumber() >= firstWhole) {
          fewest =
              Math.min(
                  fewest,
                  Long.parseLong(snapshot.summary().get("total-records"))
                      - Long.parseLong(snapshot.summary().get("total-position-deletes")));
        }
      }
      return fewest;
    }

    @Override
    public void close() throws Exception {
      try (reader;
          counting;
          RunningPipeline last = pipeline) {
        stopWriting();
      }
    }
  }

  private static long number(Connection connection, String query) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(query)) {
      result.next();
      return result.getLong(1);
    }
  }

  /** Repeats a step on another thread until it is closed, which throws what a step threw. */
  private static final class Loop implements AutoCloseable {
    private final AtomicBoolean stop = new AtomicBoolean();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    interface Step {
      void run(int number) throws SQLException;
    }

    Loop(Step step, AutoCloseable used) {
      new Thread(
              () -> {
                try (used) {
                  for (int number = 0; !stop.get(); number++) {
                    step.run(number);
                    Thread.sleep(50);
                  }
                  ended.complete(null);
                } catch (Exception e) {
                  ended.completeExceptionally(e);
                }
              })
          .start();
    }

    @Override
    public void close() {
      stop.set(true);
      ended.join();
    }
  }
}
