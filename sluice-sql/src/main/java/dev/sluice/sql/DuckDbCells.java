package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBReadableVector;
import org.jspecify.annotations.Nullable;

/**
 * Turns the chunks of a query into rows of cells. For one thread.
 *
 * <p>The driver makes a native call for each string, which costs more than all else. So a row's
 * strings come joined in one more column, and each has only its length in its own place.
 */
final class DuckDbCells {
  /** Null for a string. */
  private final @Nullable DuckDbCarrier[] carriers;

  private final Buffer cells = new Buffer(0);
  private final RowView view;

  /** The columns are primitive. */
  DuckDbCells(List<NestedField> columns) {
    this.carriers =
        columns.stream()
            .map(column -> isString(column) ? null : new DuckDbCarrier(column.type()))
            .toArray(DuckDbCarrier[]::new);
    this.view = new RowView(carriers.length);
  }

  private static boolean isString(NestedField column) {
    return column.type() instanceof Types.StringType;
  }

  /** What the query must select, given an expression for each column. */
  static String selection(List<NestedField> columns, Function<NestedField, String> value) {
    StringJoiner own = new StringJoiner(", ");
    StringJoiner joined = new StringJoiner(", ", "concat(", ")").setEmptyValue("''");
    for (NestedField column : columns) {
      String expression = value.apply(column);
      own.add(isString(column) ? "strlen(" + expression + ")" : expression);
      if (isString(column)) {
        // Strings with different collations could not be joined.
        joined.add(new DuckDbColumn(column, 0).compared(expression));
      }
    }
    return own + ", " + joined;
  }

  void show(DuckDBDataChunkReader chunk, Consumer<RowView> rows) {
    DuckDBReadableVector[] vectors =
        LongStream.range(0, chunk.columnCount())
            .mapToObj(chunk::vector)
            .toArray(DuckDBReadableVector[]::new);
    for (int row = 0; row < chunk.rowCount(); row++) {
      read(vectors, row);
      rows.accept(view);
    }
  }

  private void read(DuckDBReadableVector[] vectors, int row) {
    cells.clear();
    byte[] strings = null;
    int at = 0;
    for (int column = 0; column < carriers.length; column++) {
      DuckDbCarrier carrier = carriers[column];
      if (vectors[column].isNull(row)) {
        Cells.addNull(cells);
      } else if (carrier != null) {
        carrier.read(vectors[column], row, cells);
      } else {
        if (strings == null) {
          strings = vectors[carriers.length].getString(row).getBytes(UTF_8);
        }
        int length = (int) vectors[column].getLong(row);
        Cells.addTag(cells, length);
        cells.add(strings, at, length);
        at += length;
      }
    }
    view.view(cells);
  }
}
