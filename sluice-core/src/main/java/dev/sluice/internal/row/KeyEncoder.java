package dev.sluice.internal.row;

import dev.sluice.internal.io.Buffer;
import java.util.List;
import org.apache.iceberg.Schema;

/** Writes a row's key so that two keys have equal bytes exactly when SQL calls them equal. */
public final class KeyEncoder {
  private final int[] columns;
  private final Storage[] storage;

  /** The key is the fields with these ids, in rows of this schema. */
  public KeyEncoder(Schema schema, List<Integer> fieldIds) {
    this.columns =
        fieldIds.stream().mapToInt(id -> schema.columns().indexOf(schema.findField(id))).toArray();
    this.storage =
        fieldIds.stream().map(id -> Storage.of(schema.findType(id))).toArray(Storage[]::new);
  }

  /** Adds the key's cells. Returns false, part way, if one is NULL: such a key equals no other. */
  public boolean add(Row row, Buffer key) {
    byte[] data = row.data();
    for (int part = 0; part < columns.length; part++) {
      int cell = row.cell(columns[part]);
      if (Cells.isNull(data, cell)) {
        return false;
      }
      if (isNegativeZero(storage[part], data, cell)) {
        Cells.addNumber(key, 0);
      } else {
        Cells.addCell(key, data, cell);
      }
    }
    return true;
  }

  // Cells already hold one NaN only.
  private static boolean isNegativeZero(Storage storage, byte[] data, int cell) {
    return (storage == Storage.FLOAT && Cells.number(data, cell) == Integer.MIN_VALUE)
        || (storage == Storage.DOUBLE && Cells.number(data, cell) == Long.MIN_VALUE);
  }
}
