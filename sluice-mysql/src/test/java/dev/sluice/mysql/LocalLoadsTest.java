package dev.sluice.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlBatch;
import dev.sluice.sql.MySqlTarget;
import dev.sluice.testkit.process.MySqlServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code LOAD DATA LOCAL} forgives what {@code INSERT} refuses, and lets a server ask for files.
 */
@Tag("slow")
class LocalLoadsTest {
  private final String database = "local" + UUID.randomUUID().toString().substring(0, 8);
  @TempDir Path folder;
  private MySqlServer server;
  private MySqlConnection connection;

  @BeforeEach
  void open() throws Exception {
    server = MySqlServer.shared();
    server.sql(
        "CREATE DATABASE " + database,
        "CREATE TABLE " + database + ".t (id int PRIMARY KEY, v varchar(3) NOT NULL)");
    MySqlTarget target =
        MySqlTarget.of(server.address() + "/" + database, server.writerOf(database));
    connection = new MySqlConnection(target::connect, target.address());
  }

  @AfterEach
  void close() throws SQLException {
    connection.close();
    server.sql("DROP DATABASE " + database);
  }

  private void insert(String... tuples) throws IOException {
    ServerTable table = new ServerTable(connection, database, "t");
    SqlBatch batch = SqlBatch.inserts(table, table.definition().orElseThrow().stored(), "");
    List.of(tuples).forEach(tuple -> batch.add(tuple.getBytes(UTF_8)));
    assertThat(batch.flush()).isEqualTo(tuples.length);
  }

  private List<List<String>> rows() throws IOException {
    return connection.query("SELECT * FROM " + database + ".t ORDER BY id");
  }

  @ParameterizedTest
  @ValueSource(strings = {"(3,'long')", "(3,NULL)", "(3000000000,'a')", "(1,'b')"})
  void whatWouldOnlyBeAWarningIsRefusedAndEarlierRowsStay(String tuple) throws IOException {
    connection.execute("BEGIN");
    insert("(1,'a')");

    assertThatThrownBy(() -> insert("(2,'a')", tuple))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.TARGET_REFUSED));
    assertThat(rows()).containsExactly(List.of("1", "a"));
  }

  @Test
  void aConnectionThatForbidsItGetsInserts() throws IOException {
    connection.close();
    connection =
        new MySqlConnection(
            () ->
                DriverManager.getConnection(
                    "jdbc:mariadb://127.0.0.1:%d/?user=root&allowPublicKeyRetrieval=true&allowLocalInfile=false"
                        .formatted(server.port)),
            server.address());
    connection.execute("BEGIN");

    insert("(1,'a')");

    assertThat(rows()).containsExactly(List.of("1", "a"));
  }

  @Test
  void aFileThatTheServerAsksForIsNotSent() throws IOException {
    assumeTrue(MySqlServer.IS_MARIADB, "MySQL takes no local files by default");
    Path file = Files.writeString(folder.resolve("rows.tsv"), "1\ta\n");

    connection.execute("LOAD DATA LOCAL INFILE '%s' INTO TABLE %s.t".formatted(file, database));

    assertThat(rows()).isEmpty();
  }
}
