package example.connectors;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.changes.ChangeRows;
import dev.sluice.deliver.Acknowledgement;
import dev.sluice.deliver.Chunk;
import dev.sluice.deliver.Cursor;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryMode;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.Notes;
import dev.sluice.deliver.Receipt;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.Target;
import dev.sluice.deliver.Window;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.lake.Lake;
import dev.sluice.verify.Copy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A sink outside Sluice reads column batches, and is verified. */
class ColumnBatchSinkTest {
  private static final TableIdentifier NAMES = Lake.tableName("crm.names");
  private static final int ROWS = 20_000;

  @TempDir Path folder;

  @Test
  void batchesStopAtDeletedRowsAndAtTheEndsOfChunks() {
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(64)), 2, folder.resolve("spill"));
    DeliveryOptions small = DeliveryOptions.builder().chunkSize(ByteSize.kibibytes(64)).build();
    IdsSink sink = new IdsSink();
    List<String> log = new ArrayList<>();
    try (Lake lake = Lake.local(folder.resolve("lake"))) {
      Ingester ingester = new Ingester(lake, resources, folder.resolve("state"));
      LongStream.range(0, ROWS).forEach(id -> log.add(id + "=name " + id));
      ingester.run(new NamesSource("crm", log), IngestOptions.DEFAULTS, Progress.NONE);
      LongStream.range(0, ROWS).filter(id -> id % 700 == 699).forEach(id -> log.add(id + "="));
      ingester.run(new NamesSource("crm", log), IngestOptions.DEFAULTS, Progress.NONE);

      Deliverer deliverer = new Deliverer(lake, resources, folder.resolve("state"));
      deliverer.deliver(NAMES, sink, small, Progress.NONE);

      assertThat(sink.firstBatches).hasSizeGreaterThan(2).anyMatch(length -> length > 100);
      assertThat(sink.ids.stream().sorted().toList())
          .isEqualTo(LongStream.range(0, ROWS).filter(id -> id % 700 != 699).boxed().toList());
      assertThat(deliverer.verify(NAMES, sink, Progress.NONE).isClean()).isTrue();
      sink.ids.remove(7);
      assertThat(deliverer.verify(NAMES, sink, Progress.NONE).findings()).hasSize(1);
    }
  }

  /** Keeps the first column in memory. */
  private static final class IdsSink
      implements TableSink, TableSink.Session, TableSink.WindowWriter, Copy {
    final List<Long> ids = new ArrayList<>();

    /** The length of each chunk's first batch. */
    final List<Integer> firstBatches = new ArrayList<>();

    private Optional<Cursor> cursor = Optional.empty();

    @Override
    public String address() {
      return "memory:ids";
    }

    @Override
    public boolean keepsCursor() {
      return true;
    }

    @Override
    public Session open(Notes notes) {
      return this;
    }

    @Override
    public Optional<Cursor> cursor() {
      return cursor;
    }

    @Override
    public Target inspect() {
      return Target.holding(Target.Contents.NONE).taking(DeliveryMode.APPEND, List.of());
    }

    @Override
    public List<String> check(Window window) {
      return List.of();
    }

    @Override
    public WindowWriter begin(Window window) {
      return this;
    }

    @Override
    public int parallelism() {
      return 1;
    }

    @Override
    public Receipt send(Chunk chunk) throws IOException {
      try (ChangeRows rows = chunk.rows()) {
        if (rows.next() && rows.batch() != null) {
          firstBatches.add(rows.batch().length(ROWS));
        }
      }
      return Receipt.of(new Numbers(0, ids::add).read(chunk));
    }

    @Override
    public void commit(Acknowledgement acknowledgement) {
      cursor = Optional.of(acknowledgement.cursor());
    }

    @Override
    public List<NestedField> columnsOf(Schema schema) {
      return schema.columns().subList(0, 1);
    }

    @Override
    public void read(List<NestedField> columns, Consumer<List<Object>> rows) {
      ids.forEach(id -> rows.accept(List.of(id)));
    }

    @Override
    public void close() {}
  }
}
