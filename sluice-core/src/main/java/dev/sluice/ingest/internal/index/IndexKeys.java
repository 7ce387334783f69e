package dev.sluice.ingest.internal.index;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.changes.internal.KeyColumns;
import dev.sluice.internal.row.Storage;
import java.math.BigInteger;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** Writes keys as cells that stay the same when a key column is widened. Immutable. */
public final class IndexKeys {
  private final Schema columns;
  private final boolean[] wideDecimal;

  public IndexKeys(Schema schema, List<Integer> key) {
    this.columns = KeyColumns.select(schema, key);
    this.wideDecimal = new boolean[columns.columns().size()];
    for (int i = 0; i < wideDecimal.length; i++) {
      wideDecimal[i] =
          columns.columns().get(i).type() instanceof Types.DecimalType decimal
              && !Storage.of(decimal).isNumber();
    }
  }

  /** The key's columns, in its order. */
  public Schema columns() {
    return columns;
  }

  public void add(int part, byte[] data, int cell, Buffer key) {
    if (!wideDecimal[part] || Cells.isNull(data, cell)) {
      Cells.addCell(key, data, cell);
      return;
    }
    int from = Cells.payload(data, cell);
    BigInteger unscaled = new BigInteger(data, from, Cells.end(data, cell) - from);
    if (unscaled.bitLength() < Long.SIZE) {
      Cells.addNumber(key, unscaled.longValue());
    } else {
      // Longer than any number's cell.
      Cells.addBytes(key, unscaled.toByteArray());
    }
  }
}
