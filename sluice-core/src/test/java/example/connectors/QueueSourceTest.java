package example.connectors;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A source outside Sluice has its messages decoded as Kafka's are. */
class QueueSourceTest {
  private static final TableIdentifier NAMES = Lake.tableName("crm.names");

  private final List<String> queue = new ArrayList<>();
  private IngestOptions options = IngestOptions.DEFAULTS;
  private Lake lake;
  @TempDir Path folder;

  @BeforeEach
  void open() {
    lake = Lake.local(folder.resolve("lake"));
  }

  @AfterEach
  void close() {
    lake.close();
  }

  @Test
  void resumesAfterWhatItHasStored() throws IOException {
    options = IngestOptions.builder().key(NAMES, List.of("id")).build();
    send("c", 1, "Ada");
    send("c", 2, "Bo");
    assertThat(ingest("crm", "q1")).isEqualTo(2);
    send("u", 2, "Bob");
    send("d", 1, "Ada");
    assertThat(ingest("crm", "q1")).isEqualTo(2);
    assertThat(names()).containsExactly("Bob");
  }

  @Test
  void keepsWhatCameBeforeABadMessage() throws IOException {
    send("c", 1, "Ada");
    queue.add("{\"op\":");
    assertThatThrownBy(() -> ingest("crm", "q1"))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.BAD_EVENT))
        .hasMessageContaining("entry 1");
    assertThat(names()).containsExactly("Ada");
  }

  @Test
  void aSecondSourceOfOneQueueMayNotDoubleATableWithNoKey() throws IOException {
    send("c", 1, "Ada");
    ingest("crm", "q1");
    assertThatThrownBy(() -> ingest("renamed", "q1"))
        .isInstanceOfSatisfying(
            SluiceException.class, e -> assertThat(e.code()).isEqualTo(ErrorCode.ALREADY_LOADED));
    assertThat(names()).containsExactly("Ada");
    ingest("other", "q2");
    assertThat(names()).containsExactly("Ada", "Ada");
  }

  private void send(String op, int id, String name) {
    queue.add(
        """
        {"op":"%s","%s":{"id":%d,"name":"%s"},"source":{"db":"crm","table":"names"}}\
        """
            .formatted(op, op.equals("d") ? "before" : "after", id, name));
  }

  private long ingest(String source, String queueId) {
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(64)), 2, folder.resolve("spill"));
    return new Ingester(lake, resources, folder.resolve("state"))
        .run(new QueueSource(source, queueId, queue), options, Progress.NONE)
        .events();
  }

  private List<Object> names() throws IOException {
    List<Object> names = new ArrayList<>();
    try (CloseableIterable<Record> rows =
        IcebergGenerics.read(lake.find(NAMES).orElseThrow()).build()) {
      rows.forEach(row -> names.add(row.getField("name")));
    }
    return names;
  }
}
