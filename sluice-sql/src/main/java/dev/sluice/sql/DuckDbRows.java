package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.deliver.ColumnMap;
import dev.sluice.verify.Copy;
import java.io.IOException;
import java.sql.Array;
import java.sql.SQLException;
import java.sql.Struct;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads a delivered table back, as a {@link Copy} gives it. */
record DuckDbRows(DuckDbTable table, List<NestedField> columns) {
  /** Generous for what a query holds for each column. */
  private static final long COLUMN_BYTES = 1 << 20;

  private String query(String selection) {
    Map<String, String> types = table.typesByFoldedName();
    for (NestedField column : columns) {
      if (!DuckDbColumn.isType(
          types.getOrDefault(ColumnMap.fold(column.name()), ""), column.type())) {
        throw new SluiceException(
            ErrorCode.TARGET_MISMATCH,
            "%s no longer has the column %s as a %s. Mend it, or deliver with --full-reload."
                .formatted(
                    table, ValueText.quote(column.name()), DuckDbColumn.sqlType(column.type())));
      }
    }
    return "SELECT " + selection + " FROM " + table.qualifiedName() + " AS t";
  }

  void read(Consumer<List<@Nullable Object>> rows) throws IOException {
    table
        .connection()
        .forEach(
            query(columns.stream().map(DuckDbRows::select).collect(Collectors.joining(", "))),
            found -> {
              List<@Nullable Object> row = new ArrayList<>(columns.size());
              for (int i = 1; i <= columns.size(); i++) {
                row.add(plain(found.getObject(i)));
              }
              rows.accept(row);
            });
  }

  /**
   * Ranges of row ids, no more than DuckDB has room to read at once. Their vectors are several
   * times as fast as a result set, but give no nested value. Bytes of a fixed length are left out
   * too, since only {@link #read} tells a key of another length from one that the lake could hold.
   */
  List<Copy.Part> parts() {

    if (columns.stream()
        .map(NestedField::type)
        .anyMatch(type -> !type.isPrimitiveType() || type instanceof Types.FixedType)) {
      return List.of();
    }
    String query = query(DuckDbCells.selection(columns, DuckDbRows::select));
    long room = table.connection().memory().bytes() / COLUMN_BYTES / columns.size();
    long count = Math.min(room, table.countRows() / DuckDbTable.ROW_GROUP);
    // A column with that name hides the ids.
    if (count < 2 || table.typesByFoldedName().containsKey("rowid")) {
      return List.of(part(query, ""));
    }
    long step = table.number("max(rowid)", "") / count + 1;
    return LongStream.range(0, count)
        .mapToObj(i -> " WHERE rowid >= %d AND rowid < %d".formatted(i * step, (i + 1) * step))
        .map(range -> part(query, range))
        .toList();
  }

  private Copy.Part part(String query, String range) {
    long expected = table.number("count(*)", range);
    return rows -> {
      DuckDbCells cells = new DuckDbCells(columns);
      // The driver takes a failure between two chunks for the end.
      if (table.connection().forEachChunk(query + range, chunk -> cells.show(chunk, rows))
          != expected) {
        throw new SluiceException(
            ErrorCode.TARGET_FAILED,
            "DuckDB stopped before the end of %s. Read the table in DuckDB to see why, or raise --memory."
                .formatted(table));
      }
    };
  }

  private static String select(NestedField column) {
    return select("t." + DuckDbConnection.quote(column.name()), column.type(), 0);
  }

  /** Times come as counts, which neither the driver's calendar nor a time zone can change. */
  private static String select(String value, Type type, int depth) {
    String item = "sluice_item" + depth;
    return switch (type.typeId()) {
      case DATE -> finite(value, "(%s - DATE '1970-01-01')".formatted(value));
      case TIME -> "epoch_us(" + value + ")";
      case TIMESTAMP -> finite(value, "epoch_us(" + value + ")");
      case TIMESTAMP_NANO -> finite(value, "epoch_ns(" + value + ")");
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> "hex(" + value + ")";
      case UUID -> value + "::VARCHAR";
      case LIST ->
          "list_transform(%s, lambda %s: %s)"
              .formatted(value, item, select(item, type.asListType().elementType(), depth + 1));
      case MAP ->
          "list_transform(map_entries(%s), lambda %s: struct_pack(k := %s, v := %s))"
              .formatted(
                  value,
                  item,
                  select(item + ".key", type.asMapType().keyType(), depth + 1),
                  select(item + ".value", type.asMapType().valueType(), depth + 1));
      case STRUCT ->
          type.asStructType().fields().stream()
              .map(
                  field ->
                      "f%d := %s"
                          .formatted(
                              field.fieldId(),
                              select(
                                  "(%s).%s".formatted(value, DuckDbConnection.quote(field.name())),
                                  field.type(),
                                  depth)))
              .collect(
                  Collectors.joining(
                      ", ", "CASE WHEN " + value + " IS NOT NULL THEN struct_pack(", ") END"));
      default -> value;
    };
  }

  /** An infinity must not pass for NULL. */
  private static String finite(String value, String count) {
    return "CASE WHEN isfinite(%1$s) THEN %2$s WHEN %1$s IS NOT NULL THEN %3$d END"
        .formatted(value, count, Long.MAX_VALUE);
  }

  private static @Nullable Object plain(@Nullable Object value) throws SQLException {
    if (!(value instanceof Array || value instanceof Struct)) {
      return value;
    }
    List<@Nullable Object> items = new ArrayList<>();
    for (Object item :
        value instanceof Array array
            ? (Object[]) array.getArray()
            : ((Struct) value).getAttributes()) {
      items.add(plain(item));
    }
    return items;
  }
}
