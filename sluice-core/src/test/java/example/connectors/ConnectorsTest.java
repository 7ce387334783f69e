package example.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.IngestResult;
import dev.sluice.ingest.Ingester;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The manual's source and sink work, with nothing but the public contracts. */
class ConnectorsTest {
  private static final TableIdentifier NAMES = Lake.tableName("crm.names");

  @TempDir Path folder;

  @Test
  void changesGoFromTheSourceToTheSinkWhichCanBeVerifiedAndRepaired() throws SQLException {
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(64)), 2, folder.resolve("spill"));
    NamesSink sink = new NamesSink(folder.resolve("names.db"));
    List<String> log = new ArrayList<>();
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      Ingester ingester = new Ingester(lake, resources, folder.resolve("state"));
      Deliverer deliverer = new Deliverer(lake, resources, folder.resolve("state"));
      for (List<String> more : List.of(List.of("1=Ada", "2=Bo"), List.of("1=", "2=Bob", "3=Cy"))) {
        log.addAll(more);
        IngestResult taken =
            ingester.run(new NamesSource("crm", log), IngestOptions.DEFAULTS, Progress.NONE);
        assertThat(taken.events()).isEqualTo(more.size());
        deliverer.deliver(NAMES, sink, DeliveryOptions.DEFAULTS, Progress.NONE);
      }
      assertThat(rows(sink)).isEqualTo("2=Bob,3=Cy");
      assertThat(deliverer.verify(NAMES, sink, Progress.NONE).isClean()).isTrue();

      try (Connection connection = DriverManager.getConnection("jdbc:" + sink.address());
          Statement sql = connection.createStatement()) {
        sql.execute("UPDATE names SET id = 4 WHERE id = 3");
      }
      assertThat(deliverer.repair(NAMES, sink, DeliveryOptions.DEFAULTS, Progress.NONE).findings())
          .hasSize(2);
      assertThat(rows(sink)).isEqualTo("2=Bob,3=Cy");
    }
  }

  static String rows(NamesSink sink) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:" + sink.address());
        Statement sql = connection.createStatement()) {
      return sql.executeQuery("SELECT group_concat(id || '=' || name) FROM names").getString(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"NamesSink", "NamesSource", "Numbers", "QueueSource"})
  void theManualShowsThisVeryCode(String name) throws IOException {
    String source = Files.readString(Path.of("src/test/java/example/connectors", name + ".java"));
    assertThat(source).doesNotContain(".internal.");
    assertThat(Files.readString(Path.of("../docs/connectors.md")))
        .contains(source.substring(source.indexOf("/**")));
  }
}
