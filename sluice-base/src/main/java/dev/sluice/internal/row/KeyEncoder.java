package dev.sluice.internal.row;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Writes a row's key so that two keys have equal bytes exactly when SQL calls them equal. */
public final class KeyEncoder {
  private final int[] columns;
  private final Storage[] storage;

  private final @Nullable KeyForm[] forms;
  private final boolean[] text;

  /** The key is the fields with these ids, in rows of this schema. */
  public KeyEncoder(Schema schema, List<Integer> fieldIds) {
    this(schema, fieldIds, Map.of());
  }

  /** Of the fields that have a form, by id, only that much counts. */
  public KeyEncoder(Schema schema, List<Integer> fieldIds, Map<Integer, KeyForm> forms) {
    this.forms = fieldIds.stream().map(forms::get).toArray(KeyForm[]::new);
    this.text = new boolean[fieldIds.size()];
    for (int part = 0; part < text.length; part++) {
      text[part] = schema.findType(fieldIds.get(part)) instanceof Types.StringType;
    }
    this.columns =
        fieldIds.stream().mapToInt(id -> schema.columns().indexOf(schema.findField(id))).toArray();
    this.storage =
        fieldIds.stream().map(id -> Storage.of(schema.findType(id))).toArray(Storage[]::new);
  }

  /** Adds the key's cells. Returns false, part way, if one is NULL: such a key equals no other. */
  public boolean add(Row row, Buffer key) {
    byte[] data = row.data();
    for (int part = 0; part < columns.length; part++) {
      if (!add(part, data, row.cell(columns[part]), key)) {
        return false;
      }
    }
    return true;
  }

  /** The same, for a row that was read a column at a time. */
  public boolean add(RowView row, Buffer key) {
    for (int part = 0; part < columns.length; part++) {
      if (!add(part, row.data(columns[part]), row.cell(columns[part]), key)) {
        return false;
      }
    }
    return true;
  }

  private boolean add(int part, byte[] data, int cell, Buffer key) {
    if (Cells.isNull(data, cell)) {
      return false;
    }
    KeyForm form = forms[part];
    if (form != null) {
      int from = Cells.payload(data, cell);
      Cells.addBytes(
          key, data, from, form.end(data, from, Cells.end(data, cell), text[part]) - from);
    } else if (isNegativeZero(storage[part], data, cell)) {
      Cells.addNumber(key, 0);
    } else {
      Cells.addCell(key, data, cell);
    }
    return true;
  }

  // Cells already hold one NaN only.
  private static boolean isNegativeZero(Storage storage, byte[] data, int cell) {
    return (storage == Storage.FLOAT && Cells.number(data, cell) == Integer.MIN_VALUE)
        || (storage == Storage.DOUBLE && Cells.number(data, cell) == Long.MIN_VALUE);
  }
}
