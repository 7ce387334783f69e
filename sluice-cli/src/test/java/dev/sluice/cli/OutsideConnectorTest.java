package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.deliver.SinkProvider;
import dev.sluice.deliver.TableSink;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.FileSource;
import dev.sluice.ingest.SourceProvider;
import dev.sluice.sql.DuckDbSink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command line finds a connector that only the class path's list of services names. */
class OutsideConnectorTest {
  @TempDir Path folder;

  /** Reads and writes files in the folder that the environment names. */
  public static final class Acme implements SourceProvider, SinkProvider {
    @Override
    public Set<String> schemes() {
      return Set.of("acme");
    }

    private static Path file(String address, Map<String, String> environment) {
      return Path.of(environment.get("ACME_HOME"), address.substring("acme://".length()));
    }

    @Override
    public EventSource source(String address, Map<String, String> environment) {
      return FileSource.of(file(address, environment), EventFormat.DEFAULTS);
    }

    @Override
    public TableSink sink(String address, TableIdentifier table, Map<String, String> environment) {
      return DuckDbSink.of(file(address, environment), table, ByteSize.mebibytes(64));
    }
  }

  private Run run(String words) {
    return Run.of(
        Map.of("ACME_HOME", folder.toString()),
        "",
        false,
        (words + " --warehouse " + folder.resolve("lake")).split(" "));
  }

  @Test
  void itsSourceIsIngestedAndItsSinkIsDeliveredToAndVerified() throws IOException, SQLException {
    Files.writeString(folder.resolve("names.csv"), "id,name\n1,Ada\n2,Bo\n1,Cy\n");

    for (String command :
        List.of(
            "ingest acme://names.csv --table crm.names --key id",
            "deliver crm.* --to acme://copy.duckdb",
            "verify crm.names --against acme://copy.duckdb")) {
      Run run = run(command);
      assertThat(run.status()).as(run.err()).isZero();
    }

    try (Connection copy =
            DriverManager.getConnection("jdbc:duckdb:" + folder.resolve("copy.duckdb"));
        Statement sql = copy.createStatement();
        ResultSet names =
            sql.executeQuery("SELECT string_agg(name, ',' ORDER BY id) FROM crm.names")) {
      names.next();
      assertThat(names.getString(1)).isEqualTo("Cy,Bo");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "ingest other://names.csv, A source is a file",
    "deliver crm.names --to other://copy, --to must be",
    "deliver crm.names --to acme://copy --buckets 2, --buckets is for a Doris target only",
    "deliver crm.* --to mysql://127.0.0.1/crm/names, A namespace goes to a database"
  })
  void aMistakeIsToldBeforeAnythingIsOpened(String command, String message) {
    Run run = run(command);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.err()).contains(message);
  }
}
