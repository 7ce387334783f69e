package dev.sluice.cdc;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.ingest.IngestOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Gives a source table's rows in the columns of the lake's, for a comparison. */
public record SourceRows<D extends Definition<D>>(D definition) {
  /** The options that choose the table. */
  public static IngestOptions choosing(String table) {
    return IngestOptions.builder().tables(List.of(table)).build();
  }

  public static <D extends Definition<D>> SourceRows<D> ofOnly(List<D> chosen, String table) {
    if (chosen.size() != 1) {
      throw new SluiceException(
          ErrorCode.INPUT_NOT_FOUND,
          "The source database has %s named %s. Give its name there with --source-table."
              .formatted(chosen.isEmpty() ? "no table" : "several tables", ValueText.quote(table)));
    }
    return new SourceRows<>(chosen.get(0));
  }

  public List<String> columns() {
    return ColumnNames.of(definition.schema()).names();
  }

  /** Closes the reading, which is null if the table could not be read just now. */
  public void forEach(
      @Nullable Reading reading, List<NestedField> columns, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    Schema schema = definition.schema();
    ColumnNames names = ColumnNames.of(schema);
    int[] places = columns.stream().mapToInt(column -> names.find(column.name())).toArray();
    try (reading) {
      if (reading == null || Arrays.stream(places).anyMatch(place -> place < 0)) {
        throw new SluiceException(
            ErrorCode.SOURCE_FAILED,
            CapturedTables.shown(definition) + " is being altered. Run again.");
      }
      for (List<@Nullable Object> row = reading.next(); row != null; row = reading.next()) {
        List<@Nullable Object> values = new ArrayList<>(places.length);
        for (int i = 0; i < places.length; i++) {
          Type lake = columns.get(i).type();
          Type own = schema.columns().get(places[i]).type();
          boolean keptAsText = lake instanceof Types.StringType && RowFeed.isNarrow(own);
          values.add(convert(places[i], keptAsText ? lake : own, row.get(places[i])));
        }
        rows.accept(values);
      }
    }
  }

  private @Nullable Object convert(int column, Type type, @Nullable Object value) {
    if (value instanceof Oversized) {
      return value.toString();
    }
    try {
      return value == null ? null : definition.convert(column, type, value);
    } catch (IllegalArgumentException e) {
      return "(" + e.getMessage() + ")";
    }
  }
}
