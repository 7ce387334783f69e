package dev.sluice.doris;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.deliver.Deliverer;
import dev.sluice.deliver.DeliveryOptions;
import dev.sluice.lake.Lake;
import dev.sluice.testkit.doris.DorisDouble;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.verify.Verification;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** One table that Iceberg's own writers fill, the double, and deliveries from one to the other. */
abstract class TableFixture {
  private static final TableIdentifier NAME = TableIdentifier.of("shop", "orders");
  static final NestedField ID = NestedField.required(1, "id", Types.LongType.get());

  @TempDir Path folder;
  DorisDouble doris;
  Table table;
  DorisSink.Builder sink;

  /** A refused load may be sent again under its label, with the same rows in other columns. */
  boolean columnsChangeWithinAWindow;

  private InMemoryCatalog catalog;

  @BeforeEach
  void start() {
    doris = DorisDouble.start("loader", "s3cret");

    catalog = new InMemoryCatalog();
    catalog.initialize("lake", Map.of("warehouse", folder.resolve("warehouse").toString()));
    catalog.createNamespace(NAME.namespace());
    sink = newSink();
  }

  DorisSink.Builder newSink() {
    return DorisSink.to("doris://" + doris.frontend().getAuthority() + "/shop/orders")
        .environment(Map.of("DORIS_USER", "loader", "DORIS_PASSWORD", "s3cret"))
        .retryPause(Duration.ofMillis(1));
  }

  @AfterEach
  void stop() throws IOException {
    doris.close();
    catalog.close();
    assertThat(doris.violations())
        .allMatch(
            violation -> columnsChangeWithinAWindow && violation.endsWith("two different bodies"));
  }

  /** A table whose key is {@code id}, with optional columns given as names and types in turn. */
  void keyed(Object... columns) {
    create(new Schema(fields(columns), Set.of(1)));
  }

  /** The same with no key. */
  void keyless(Object... columns) {
    create(new Schema(fields(columns)));
  }

  private static List<NestedField> fields(Object... columns) {
    List<NestedField> fields = new ArrayList<>(List.of(ID));
    for (int i = 0; i < columns.length; i += 2) {
      fields.add(NestedField.optional(2 + i, (String) columns[i], type(columns[i + 1])));
    }
    return fields;
  }

  static Type type(Object nameOrType) {
    return nameOrType instanceof Type type ? type : Types.fromTypeName((String) nameOrType);
  }

  void create(Schema schema) {
    table =
        catalog.createTable(
            NAME, schema, PartitionSpec.unpartitioned(), Map.of("format-version", "3"));
  }

  void createTarget(String columns, String model, String key) {
    createTarget(columns, model, key, "");
  }

  void createTarget(String columns, String model, String key, String properties) {
    doris.sql("CREATE DATABASE shop");
    doris.sql(
        "CREATE TABLE shop.orders (%s) %s KEY(%s) DISTRIBUTED BY HASH(%s) %s"
            .formatted(columns, model, key, key, properties));
  }

  Record row(Object... values) {
    Record row = GenericRecord.create(table.schema());
    for (int i = 0; i < values.length; i++) {
      row.set(i, values[i]);
    }
    return row;
  }

  private TableFiles files() {
    return new TableFiles(table, () -> FileFormat.PARQUET);
  }

  void append(List<Record> rows) {
    table.newAppend().appendFile(files().data(rows).get(0)).commit();
  }

  void add(Object... values) {
    append(List.of(row(values)));
  }

  void delete(long id) {
    table
        .newRowDelta()
        .addDeletes(files().globalEqualityDeletes(List.of("id"), List.of(row(id))))
        .commit();
  }

  private Deliverer deliverer() {
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(32)), 1, folder.resolve("spill"));
    return new Deliverer(Lake.of(catalog), resources, folder.resolve("state"));
  }

  Verification verify() {
    return deliverer().verify(NAME, sink.build(), Progress.NONE);
  }

  List<String> plannedStatements() {
    return deliverer().plan(NAME, sink.build(), DeliveryOptions.DEFAULTS).statements();
  }

  long deliver(DeliveryOptions.Builder options) {
    return deliver(sink.build(), options);
  }

  long deliver(DorisSink built, DeliveryOptions.Builder options) {
    try {
      return deliverer().deliver(NAME, built, options.build(), Progress.NONE).rows();
    } finally {
      // A delivery commits tags.
      table.refresh();
    }
  }

  long deliver() {
    return deliver(DeliveryOptions.builder());
  }

  /** For a target that Sluice may not query. */
  long deliverOnTop() {
    return deliverOnTop("id");
  }

  long deliverOnTop(String... key) {
    return deliver(DeliveryOptions.builder().fromSnapshot(OptionalLong.empty()).key(List.of(key)));
  }

  long reload() {
    return deliver(DeliveryOptions.builder().fullReload(true));
  }

  /** Returns the message. */
  static String assertStops(Runnable action, ErrorCode code, String... words) {
    SluiceException error = catchThrowableOfType(SluiceException.class, action::run);
    assertThat(error).as("the refusal").isNotNull();
    assertThat(error.code() + ": " + error.rawMessage()).startsWith(code + ": ").contains(words);
    return error.rawMessage();
  }

  /** Runs the statements that a refusal prints, as an administrator would. */
  void runPrinted(String message) {
    for (String statement : message.split("deliver again: ", 2)[1].split(";", 0)) {
      doris.sql(statement);
      doris.settle();
    }
  }

  List<Map<String, Object>> arrived() {
    return doris.rows("shop", "orders");
  }

  /** Each row's values in these columns, with a bar between them. */
  List<String> arrived(String... columns) {
    return arrived().stream()
        .map(
            row ->
                Stream.of(columns)
                    .map(name -> String.valueOf(row.getOrDefault(name, "missing")))
                    .collect(Collectors.joining("|")))
        .sorted()
        .toList();
  }

  String definition() {
    return (String) doris.sql("SHOW CREATE TABLE shop.orders").get(0).get("Create Table");
  }
}
