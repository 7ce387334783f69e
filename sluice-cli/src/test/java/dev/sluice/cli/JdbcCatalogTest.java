package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ErrorCode;
import dev.sluice.testkit.process.MySqlServer;
import dev.sluice.testkit.process.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of JDBC address that the manual names for a catalog in a server. */
class JdbcCatalogTest {
  @TempDir Path folder;
  private Map<String, String> environment = Map.of();
  private String catalog;

  @Test
  @Tag("slow")
  void inPostgres() throws Exception {
    PostgresServer server = PostgresServer.shared();
    try (Connection connection = server.connect("postgres");
        Statement sql = connection.createStatement()) {
      sql.execute("CREATE DATABASE lake_catalog");
    }
    catalog = "jdbc:postgresql://127.0.0.1:%d/lake_catalog".formatted(server.port);
    logIn(PostgresServer.USER, PostgresServer.PASSWORD);
    try (Connection connection = server.connect("lake_catalog")) {
      loadAndIngest(connection);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"mariadb", "mysql"})
  @Tag("slow")
  void inMySqlBesideAnotherCatalog(String driver) throws Exception {
    MySqlServer server = MySqlServer.shared();
    String database = "lake_catalog_" + driver;
    String other = "other_" + database;
    server.sql(
        "CREATE DATABASE " + database,
        "CREATE DATABASE " + other,
        "CREATE TABLE " + other + ".iceberg_tables (unused INT)");
    server.writerOf(other);
    catalog =
        "jdbc:%s://127.0.0.1:%d/%s?allowPublicKeyRetrieval=true"
            .formatted(driver, server.port, database);
    logIn(server.writerOf(database).get("MYSQL_USER"), MySqlServer.PASSWORD);
    try (Connection connection = server.connect(database)) {
      loadAndIngest(connection);
    }
  }

  @Test
  void anAddressThatNoDriverTakesIsRefused() {
    catalog = "jdbc:unknown://127.0.0.1/hidden";
    assertThat(run("scan", "db.t").stopped(2, ErrorCode.INVALID_ARGUMENT).err())
        .contains("No JDBC driver", "jdbc:mariadb://")
        .doesNotContain("hidden");
  }

  private void logIn(String user, String password) {
    environment = Map.of("SLUICE_CATALOG_USER", user, "SLUICE_CATALOG_PASSWORD", password);
  }

  private void loadAndIngest(Connection server) throws Exception {
    run("load", file("a.csv", "id,v\n1,a\n2,b\n"), "--table", "db.t", "--key", "id").succeeded();
    run("ingest", file("b.csv", "id,v\n2,c\n3,d\n"), "--table", "db.t").succeeded();
    assertThat(run("scan", "db.t", "--format", "csv").succeeded().out().lines())
        .containsExactlyInAnyOrder("id,v", "1,a", "2,c", "3,d");
    try (Statement sql = server.createStatement();
        ResultSet tables =
            sql.executeQuery(
                "SELECT metadata_location FROM iceberg_tables WHERE table_namespace = 'db'")) {
      assertThat(tables.next()).isTrue();
      assertThat(tables.getString(1)).contains(folder.resolve("lake").toString());
    }
  }

  private String file(String name, String text) throws IOException {
    return Files.writeString(folder.resolve(name), text).toString();
  }

  private Run run(String... arguments) {
    List<String> all = new ArrayList<>(List.of(arguments));
    all.addAll(List.of("--catalog", catalog));
    Map.of("--warehouse", "lake", "--spill-dir", "spill", "--state-dir", "state")
        .forEach((flag, name) -> all.addAll(List.of(flag, folder.resolve(name).toString())));
    return Run.of(environment, "", false, all.toArray(String[]::new));
  }
}
