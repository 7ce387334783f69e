package dev.sluice.cli;

import static java.util.function.Predicate.not;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.Child;
import dev.sluice.testkit.process.PostgresServer;
import dev.sluice.testkit.process.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PgBouncer in transaction mode, with one server connection that all its clients share. */
@Tag("slow")
class PoolerTest {
  @TempDir Path folder;
  private int port;

  private Child pooler(String setting) throws Exception {
    Path program = Servers.program("pgbouncer", "pgbouncer", List.of(Path.of("/usr/sbin")));
    PostgresServer server = PostgresServer.shared();
    port = Servers.freePort();
    server.write(
        "users", "\"%s\" \"%s\"\n".formatted(PostgresServer.USER, PostgresServer.PASSWORD));
    Path settings =
        Files.writeString(
            folder.resolve("pgbouncer.ini"),
            """
            [databases]
            * = host=127.0.0.1 port=%d
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = scram-sha-256
            auth_file = %s
            pool_mode = transaction
            default_pool_size = 1
            %s
            %s
            """
                .formatted(
                    server.port,
                    port,
                    server.folder.resolve("users"),
                    Servers.isRoot() ? "user = nobody" : "",
                    setting));
    Child pooler = Child.start(folder, Map.of(), List.of(program.toString(), settings.toString()));
    pooler.await("the pooler", () -> pooler.output().contains("process up"));
    return pooler;
  }

  private IngestRuns pooled(PostgresFixture db) {
    return new IngestRuns(
        folder, "postgres://127.0.0.1:%d/%s".formatted(port, db.database), db.environment);
  }

  /** All that another client of the pooler finds in the shared session. */
  private List<String> session(PostgresFixture db) throws SQLException {
    List<String> found = new ArrayList<>();
    try (Connection other =
            DriverManager.getConnection(
                "jdbc:postgresql://127.0.0.1:%d/%s".formatted(port, db.database),
                PostgresServer.USER,
                PostgresServer.PASSWORD);
        Statement statement = other.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "SELECT name || ' = ' || setting FROM pg_settings UNION ALL SELECT name FROM"
                    + " pg_prepared_statements UNION ALL SELECT pg_backend_pid()::text")) {
      while (rows.next()) {
        found.add(rows.getString(1));
      }
    }
    return found;
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "ignore_startup_parameters = replication"})
  void nothingIsLeftForOtherClientsByARefusedRunOrAComparison(String setting) throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder);
        Child pooler = pooler(setting)) {
      db.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      List<String> before = session(db);
      Run refused = pooled(db).run();
      assertThat(session(db)).filteredOn(not(before::contains)).isEmpty();
      assertThat(refused.stopped(3, ErrorCode.SOURCE_REFUSED).err())
          .contains("pooler", "the server itself");

      db.ingest().succeeded();
      pooled(db).verify(db.database, "t").succeeded();
      assertThat(session(db)).filteredOn(not(before::contains)).isEmpty();
    }
  }

  @Test
  void readsHaveTheirSettingsThoughEachTransactionGetsAFreshSession() throws Exception {
    try (PostgresFixture db = new PostgresFixture(folder);
        Child pooler = pooler("server_reset_query_always = 1")) {
      db.sql(
          "CREATE TABLE t (id int PRIMARY KEY, span interval, bytes bytea, ratio float8)",
          "INSERT INTO t VALUES (1, '1 day 2 hours', '\\x00ff', 0.1::float8 + 0.2)",
          "ALTER DATABASE %s SET bytea_output = 'escape'".formatted(db.database),
          "ALTER DATABASE %s SET extra_float_digits = -3".formatted(db.database));
      db.ingest().succeeded();
      pooled(db).verify(db.database, "t").succeeded();
    }
  }
}
