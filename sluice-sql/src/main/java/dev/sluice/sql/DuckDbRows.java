package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.deliver.ColumnMap;
import java.io.IOException;
import java.sql.Array;
import java.sql.SQLException;
import java.sql.Struct;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.jspecify.annotations.Nullable;

/** Reads a delivered table back, as a {@link Copy} gives it. */
record DuckDbRows(DuckDbTable table) {
  void read(List<NestedField> columns, Consumer<List<@Nullable Object>> rows) throws IOException {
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
    String query =
        columns.stream()
            .map(column -> select("t." + DuckDbConnection.quote(column.name()), column.type(), 0))
            .collect(
                Collectors.joining(", ", "SELECT ", " FROM " + table.qualifiedName() + " AS t"));
    if (columns.stream().noneMatch(column -> column.type().isNestedType())) {
      // The driver takes a failure between two chunks for the end.
      if (table.connection().forEachChunk(query, chunk -> readChunk(chunk, rows))
          != table.countRows()) {
        throw new SluiceException(
            ErrorCode.TARGET_FAILED,
            "DuckDB stopped before the end of %s. Read the table in DuckDB to see why, or raise --memory."
                .formatted(table));
      }
      return;
    }
    table
        .connection()
        .forEach(
            query,
            found -> {
              List<@Nullable Object> row = new ArrayList<>(columns.size());
              for (int i = 1; i <= columns.size(); i++) {
                row.add(plain(found.getObject(i)));
              }
              rows.accept(row);
            });
  }

  /** Several times as fast as a result set, but the driver gives no nested value this way. */
  private static void readChunk(
      DuckDBDataChunkReader chunk, Consumer<List<@Nullable Object>> rows) {
    DuckDBReadableVector[] vectors =
        LongStream.range(0, chunk.columnCount())
            .mapToObj(chunk::vector)
            .toArray(DuckDBReadableVector[]::new);
    @Nullable Object[] values = new Object[vectors.length];
    List<@Nullable Object> view = Arrays.asList(values);
    for (long row = 0; row < chunk.rowCount(); row++) {
      for (int column = 0; column < vectors.length; column++) {
        values[column] = vectors[column].isNull(row) ? null : value(vectors[column], row);
      }
      rows.accept(view);
    }
  }

  private static Object value(DuckDBReadableVector vector, long row) {
    return switch (vector.getType()) {
      case BOOLEAN -> vector.getBoolean(row);
      case INTEGER -> vector.getInt(row);
      case BIGINT -> vector.getLong(row);
      case FLOAT -> vector.getFloat(row);
      case DOUBLE -> vector.getDouble(row);
      case DECIMAL -> vector.getBigDecimal(row);
      default -> vector.getString(row);
    };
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
