package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.SourceTable;
import dev.sluice.ingest.TableWriter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows that have a definition's columns. Every method that writes throws {@link
 * ErrorCode#BAD_ROW}, and changes nothing, for a value that cannot be stored exactly.
 */
final class RowFeed {
  private final Ingestion ingestion;
  private final Definition<?> definition;
  private final List<Types.NestedField> columns;
  private final GenericRecord blank;
  private TableWriter writer;

  /**
   * Creates or changes the lake's table.
   *
   * @param earlier the names of the columns that the source's table had until now
   */
  RowFeed(Ingestion ingestion, Definition<?> definition, List<String> earlier) {
    this.ingestion = ingestion;
    this.definition = definition;
    Set<String> keptAsText =
        ingestion.knownColumns(definition.lakeName()).stream()
            .filter(column -> column.type().typeId() == Type.TypeID.STRING)
            .map(column -> ColumnNames.fold(column.name()))
            .collect(Collectors.toSet());
    columns = new ArrayList<>(definition.schema().columns());
    columns.replaceAll(
        column ->
            keptAsText.contains(ColumnNames.fold(column.name())) && isNarrow(column.type())
                ? asText(column)
                : column);
    // The catalog has shown that a new column began as NULL, whatever was done to it since.
    columns.replaceAll(column -> earlier.contains(column.name()) ? column : column.asOptional());
    List<Types.NestedField> kept =
        columns.stream().filter(column -> earlier.contains(column.name())).toList();
    if (kept.size() < columns.size()) {
      // The catalog has shown that this is no rename, which in one step the engine would take it
      // for.
      prepare(kept);
    }
    writer = prepare(columns);
    blank = GenericRecord.create(new Schema(columns));
  }

  private TableWriter prepare(List<Types.NestedField> fields) {
    SourceTable table =
        SourceTable.of(
            definition.lakeName(),
            new Schema(fields),
            definition.key(),
            SourceTable.Columns.CATALOGED);
    ingestion.prepare(table);
    return ingestion.writer(table);
  }

  /** A change may be from before its column was made NOT NULL, or was added. */
  private void allowNulls(List<@Nullable Object> row) {
    for (int i = 0; i < columns.size(); i++) {
      Types.NestedField column = columns.get(i);
      if (row.get(i) == null && column.isRequired() && !definition.key().contains(column.name())) {
        columns.set(i, column.asOptional());
        writer = prepare(columns);
      }
    }
  }

  /** Whether a database has values of this kind that Iceberg's type has no room for. */
  static boolean isNarrow(Type type) {
    return EnumSet.of(
            Type.TypeID.DECIMAL,
            Type.TypeID.DATE,
            Type.TypeID.TIME,
            Type.TypeID.TIMESTAMP,
            Type.TypeID.LIST)
        .contains(type.typeId());
  }

  private static Types.NestedField asText(Types.NestedField column) {
    return Types.NestedField.from(column).ofType(Types.StringType.get()).build();
  }

  void insert(@Nullable Position position, List<@Nullable Object> row) {
    allowNulls(row);
    writer.insert(position, record(row));
  }

  void update(Position position, List<@Nullable Object> before, List<@Nullable Object> after) {
    allowNulls(after);
    Set<Integer> unchanged = new HashSet<>();
    for (int i = 0; i < after.size(); i++) {
      if (Change.UNCHANGED.equals(after.get(i))) {
        unchanged.add(i);
      }
    }
    writer.update(position, before.isEmpty() ? null : oldRecord(before), record(after), unchanged);
  }

  void delete(Position position, List<@Nullable Object> row) {
    writer.delete(position, oldRecord(row));
  }

  /** Only its key counts, so a value that the lake could not take does not stop its own removal. */
  private Record oldRecord(List<@Nullable Object> row) {
    Record record = blank.copy();
    for (int i = 0; i < columns.size(); i++) {
      Object value = row.get(i);
      try {
        record.set(
            i,
            value == null || value instanceof Oversized
                ? null
                : definition.convert(i, columns.get(i).type(), value));
      } catch (IllegalArgumentException e) {
        record.set(i, null);
      }
    }
    return record;
  }

  private Record record(List<@Nullable Object> row) {
    Record record = blank.copy();
    for (int i = 0; i < columns.size(); i++) {
      Object value = row.get(i);
      if (value != null && !Change.UNCHANGED.equals(value)) {
        record.set(i, convert(i, value));
      }
    }
    return record;
  }

  private Object convert(int index, Object value) {
    Types.NestedField column = columns.get(index);
    if (value instanceof Oversized large) {
      throw new SluiceException(
          ErrorCode.BAD_ROW, "column " + ValueText.quote(column.name()) + ": " + large.cause());
    }
    try {
      return definition.convert(index, column.type(), value);
    } catch (IllegalArgumentException e) {
      throw new SluiceException(
          ErrorCode.BAD_ROW,
          "column %s: %s. To keep the column as text, run with --schema '%s=%s string' --resnapshot %3$s"
              .formatted(
                  ValueText.quote(column.name()),
                  e.getMessage(),
                  definition.lakeName(),
                  ValueText.printable(column.name())),
          e);
    }
  }

  /** A row as JSON, for the dead-letter table. */
  static Map<String, @Nullable String> describe(List<String> names, List<@Nullable Object> row) {
    Map<String, @Nullable String> values = new LinkedHashMap<>();
    for (int i = 0; i < row.size(); i++) {
      Object value = row.get(i);
      if (!Change.UNCHANGED.equals(value)) {
        values.put(names.get(i), value == null ? null : ValueText.of(value));
      }
    }
    return values;
  }
}
