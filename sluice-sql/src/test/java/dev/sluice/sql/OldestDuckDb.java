package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.PrintStream;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;

/** Queries a file with DuckDB 1.2, in a process of its own. The full build fetches its driver. */
final class OldestDuckDb {
  static final String DRIVER = "sluice.oldestDuckDb";

  private OldestDuckDb() {}

  /** The first column of each row. */
  static List<String> query(Path database, String sql) throws Exception {
    Path classes =
        Path.of(OldestDuckDb.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + database.getParent(),
                "-cp",
                classes + File.pathSeparator + System.getProperty(DRIVER),
                Reader.class.getName(),
                database.toString(),
                sql)
            .redirectErrorStream(true)
            .start();
    List<String> lines = process.inputReader(UTF_8).lines().toList();
    assertThat(process.waitFor()).as("%s", lines).isZero();
    assertThat(lines.get(0)).startsWith("v1.2.");
    return lines.subList(1, lines.size());
  }

  /** Prints DuckDB's version, and then the result. */
  static final class Reader {
    public static void main(String[] arguments) throws SQLException {
      PrintStream out = new PrintStream(System.out, true, UTF_8);
      try (Connection connection = DriverManager.getConnection("jdbc:duckdb:" + arguments[0])) {
        for (String sql : List.of("SELECT version()", arguments[1])) {
          try (Statement statement = connection.createStatement();
              ResultSet rows = statement.executeQuery(sql)) {
            while (rows.next()) {
              out.println(rows.getString(1));
            }
          }
        }
      }
    }
  }
}
