package example.first;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.capture.KafkaSource;
import dev.sluice.capture.MySqlSource;
import dev.sluice.capture.PostgresSource;
import dev.sluice.changes.ChangeRows;
import dev.sluice.changes.ChangeWindow;
import dev.sluice.deliver.ArrowRecords;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.Delivery;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.deliver.DeliveryResult;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.TaggedRows;
import dev.sluice.doris.DorisSink;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.EventSource;
import dev.sluice.ingest.FileSource;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.IngestResult;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableWriter;
import dev.sluice.lake.Lake;
import dev.sluice.load.DatabaseLoader;
import dev.sluice.load.LoadRequest;
import dev.sluice.load.LoadResult;
import dev.sluice.load.Loader;
import dev.sluice.sort.DiskSorter;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.SorterOptions;
import dev.sluice.sql.DuckDbSink;
import dev.sluice.sql.MySqlTarget;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;

/**
 * The examples of docs/library.md in the first release. They are compiled and never run. If they
 * stop compiling, so do users' programs: mend the library, and leave this file alone.
 */
final class LibraryExamples {
  void loading() {
    TableIdentifier orders = Lake.tableName("shop.orders");
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(256)), 4, Path.of("spill"));
    Lake lake =
        Lake.local(Path.of("warehouse")); // Or Lake.connect, or Lake.of. Close it when done.

    LoadRequest request =
        LoadRequest.into(orders).input(Path.of("exports")).key(List.of("order_id")).build();
    LoadResult loaded = new Loader(lake, resources).load(request, Progress.NONE);
    System.out.println(loaded.rowsStored() + " rows stored");
  }

  void loadingIntoAServer(Resources resources) {
    MySqlTarget target = MySqlTarget.of("mysql://db:3306/shop/orders", System.getenv());
    LoadRequest rows = LoadRequest.into(target.table()).input(Path.of("exports")).build();
    new DatabaseLoader(target, resources)
        .load(rows, Progress.NONE); // target.sink() is for a Deliverer.
  }

  void ingesting(Lake lake, Resources resources) {
    Ingester ingester = new Ingester(lake, resources, Path.of("state"));
    IngestOptions keyed =
        IngestOptions.builder().key(null, List.of("id")).build(); // null: every table.

    EventSource file = FileSource.of(Path.of("events.json"), EventFormat.DEFAULTS);
    IngestResult done = ingester.run(file, keyed, Progress.NONE);
  }

  void ingestingOwnEvents(Ingester ingester) {
    Schema columns =
        new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.optional(2, "name", Types.StringType.get()));
    SourceTable people =
        SourceTable.of(
            Lake.tableName("crm.people"), columns, List.of("id"), SourceTable.Columns.ORDERED);
    GenericRecord person = GenericRecord.create(columns);

    try (Ingestion ingestion = ingester.open("crm", IngestOptions.DEFAULTS, Progress.NONE)) {
      TableWriter writer = ingestion.writer(people);
      writer.insert(new Position("log", 1, 0), person.copy("id", 1L, "name", "Ada"));
      writer.insert(new Position("log", 2, 0), person.copy("id", 2L, "name", "Grace"));
      writer.delete(new Position("log", 3, 0), person.copy("id", 1L));
      ingestion.commit("3", () -> System.out.println("The source may forget events up to 3"));
      ingestion.await();
    }
  }

  void delivering(Lake lake, Resources resources, TableIdentifier orders) throws IOException {
    Deliverer deliverer = new Deliverer(lake, resources, Path.of("state"));

    TableSink duckDb = DuckDbSink.of(Path.of("shop.duckdb"), orders, ByteSize.mebibytes(256));
    DeliveryResult sent =
        deliverer.deliver(orders, duckDb, DeliveryOptions.DEFAULTS, Progress.NONE);

    TableSink doris = DorisSink.to("doris://fe:8030/shop/orders").replication(1).build();
    DeliveryOptions options = DeliveryOptions.builder().chunkSize(ByteSize.mebibytes(32)).build();
    try (Delivery delivery = deliverer.open(orders, doris, options)) { // Holds the journal.
      delivery.run(Progress.NONE); // One round. Call it again to follow the table.
    }
  }

  void readingChanges(Lake lake, Resources resources, TableIdentifier orders, DeliveryResult sent)
      throws IOException {
    Table table = lake.table(orders);
    OptionalLong from = sent.to().snapshotId(); // Empty would give every row.
    long to = table.currentSnapshot().snapshotId();

    try (ChangeWindow window =
            ChangeWindow.between(table, from, to, List.of("order_id"), resources);
        ChangeRows changes = window.rows()) {
      while (changes.next()) {
        System.out.println((changes.isDelete() ? "delete " : "upsert ") + changes.record());
      }
    }
  }

  void deliveringOwnRows(Deliverer deliverer) {
    Schema schema =
        new Schema(
            List.of(
                Types.NestedField.required(1, "id", Types.LongType.get()),
                Types.NestedField.optional(2, "name", Types.StringType.get()),
                Types.NestedField.required(3, TaggedRows.CHANGE_TYPE, Types.StringType.get())),
            Set.of(1)); // The key.
    GenericRecord row = GenericRecord.create(schema);
    List<Record> records =
        List.of(
            row.copy("id", 1L, "name", "Ada", "_change_type", "INSERT"),
            row.copy("id", 2L, "_change_type", "DELETE"));

    TableSink people = DorisSink.to("doris://fe:8030/shop/people").build();
    TaggedRows first = TaggedRows.of("crm", "0", "100", schema, records);
    deliverer.deliver(first, people, DeliveryOptions.DEFAULTS, Progress.NONE);
  }

  void deliveringArrow(
      Deliverer deliverer, TableSink people, Schema schema, Iterable<VectorSchemaRoot> batches) {
    // batches is an Iterable<VectorSchemaRoot>.
    TaggedRows next = TaggedRows.of("crm", "100", "200", schema, ArrowRecords.of(schema, batches));
    deliverer.deliver(next, people, DeliveryOptions.DEFAULTS, Progress.NONE);
  }

  void sorting() throws IOException {
    MemoryBudget budget = MemoryBudget.of(ByteSize.mebibytes(128));
    DiskSorter sorter =
        DiskSorter.open(Path.of("sort"), budget, SorterOptions.of(ByteSize.mebibytes(64), 4));

    if (!sorter.isSorted()) { // It is, if an earlier process got that far.
      try (ExternalSorter.EntryWriter writer = sorter.newWriter()) { // One for each thread.
        writer.put("key".getBytes(UTF_8), "value".getBytes(UTF_8));
      }
      sorter.sort();
    }
    try (ExternalSorter.EntryIterator entries = sorter.newIterator()) { // Many at once.
      for (boolean more = entries.seek("k".getBytes(UTF_8)); more; more = entries.next()) {
        System.out.println(new String(entries.value().toByteArray(), UTF_8));
      }
    }
    sorter.closeAndCleanup(); // close() would keep the files.
  }

  /** The page gives these calls in its text. */
  List<EventSource> sources(String uri, Map<String, String> properties, EventFormat format) {
    return List.of(
        PostgresSource.of(uri, System.getenv()),
        MySqlSource.of(uri, System.getenv()),
        KafkaSource.of(uri, properties, System.getenv(), format));
  }
}
