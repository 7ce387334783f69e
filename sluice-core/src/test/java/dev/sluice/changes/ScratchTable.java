package dev.sluice.changes;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.Resources;
import dev.sluice.cells.ValueText;
import dev.sluice.testkit.lake.PlacedRow;
import dev.sluice.testkit.lake.TableFiles;
import dev.sluice.testkit.lake.TableRows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** A table in memory, which Iceberg's own writers change one commit at a time. */
final class ScratchTable {
  static final Schema ORDERS =
      new Schema(
          NestedField.required(1, "id", Types.LongType.get()),
          NestedField.optional(2, "region", Types.StringType.get()),
          NestedField.optional(3, "amount", Types.IntegerType.get()));
  static final TableIdentifier NAME = TableIdentifier.of("shop", "orders");

  final Table table;
  final TableFiles files;
  FileFormat format = FileFormat.PARQUET;
  private final Path spill;

  ScratchTable(Path spill, int formatVersion) {
    this(spill, formatVersion, ORDERS);
  }

  ScratchTable(Path spill, int formatVersion, Schema schema) {
    this.spill = spill;
    this.table =
        catalog()
            .buildTable(NAME, schema)
            .withProperty(TableProperties.FORMAT_VERSION, String.valueOf(formatVersion))
            .create();
    this.files = new TableFiles(table, () -> format);
  }

  static Catalog catalog() {
    InMemoryCatalog catalog = new InMemoryCatalog();
    catalog.initialize(
        "memory", Map.of(CatalogProperties.WAREHOUSE_LOCATION, "/" + UUID.randomUUID()));
    catalog.createNamespace(NAME.namespace());
    return catalog;
  }

  /** Columns that get no value are NULL. */
  Record row(Object... values) {
    Record row = GenericRecord.create(table.schema());
    for (int i = 0; i < values.length; i++) {
      row.set(i, values[i]);
    }
    return row;
  }

  long head() {
    return table.currentSnapshot().snapshotId();
  }

  long append(Record... rows) {
    return append(List.of(rows));
  }

  long append(List<Record> rows) {
    AppendFiles commit = table.newAppend();
    files.data(rows).forEach(commit::appendFile);
    commit.commit();
    return head();
  }

  /** The live rows that have one of these values in the first column. */
  List<PlacedRow> find(Object... ids) {
    Set<Object> wanted = Set.of(ids);
    return TableRows.placed(table).stream()
        .filter(row -> wanted.contains(row.row().get(0)))
        .toList();
  }

  /** Deletes rows the way the table's format version does, and adds others. */
  long mergeOnRead(List<PlacedRow> deleted, Record... added) {
    RowDelta commit = table.newRowDelta();
    if (TableUtil.formatVersion(table) >= 3) {
      files.addDeletionVectors(commit, deleted);
    } else {
      commit.addDeletes(files.positionDeletes(deleted));
    }
    files.data(List.of(added)).forEach(commit::addRows);
    commit.commit();
    return head();
  }

  long commit(DeleteFile deletes, Record... added) {
    RowDelta commit = table.newRowDelta().addDeletes(deletes);
    files.data(List.of(added)).forEach(commit::addRows);
    commit.commit();
    return head();
  }

  long overwrite(DataFile old, List<Record> added) {
    OverwriteFiles commit = table.newOverwrite().deleteFile(old);
    files.data(added).forEach(commit::addFile);
    commit.commit();
    return head();
  }

  /** Rewrites a file without its dead rows. */
  long compact(DataFile old) {
    RewriteFiles commit = table.newRewrite().validateFromSnapshot(head()).deleteFile(old);
    files
        .data(
            TableRows.placed(table).stream()
                .filter(row -> row.file().location().equals(old.location()))
                .map(PlacedRow::row)
                .toList())
        .forEach(commit::addFile);
    commit.commit();
    return head();
  }

  Resources resources() {
    return new Resources(MemoryBudget.of(ByteSize.mebibytes(4)), 2, spill);
  }

  ChangeWindow window(long from, long to, String... key) {
    return ChangeWindow.between(table, OptionalLong.of(from), to, List.of(key), resources());
  }

  /** By the key {@code id}. */
  List<String> changes(long from, long to) throws IOException {
    return text(window(from, to, "id"));
  }

  List<String> everything() throws IOException {
    return text(ChangeWindow.between(table, OptionalLong.empty(), head(), List.of(), resources()));
  }

  /** Reads and closes a window. */
  static List<String> text(ChangeWindow window) throws IOException {
    try (window;
        ChangeRows rows = window.rows()) {
      return text(rows);
    }
  }

  /** A change is "+" or "-", then the values that are not NULL. */
  static List<String> text(ChangeRows rows) throws IOException {
    List<String> changes = new ArrayList<>();
    while (rows.next()) {
      changes.add((rows.isDelete() ? "-" : "+") + text(rows.record()));
    }
    return changes;
  }

  static String text(Record row) {
    return IntStream.range(0, row.size())
        .mapToObj(row::get)
        .filter(Objects::nonNull)
        .map(ValueText::of)
        .collect(Collectors.joining(" "));
  }
}
