package dev.sluice.internal.row;

import dev.sluice.cells.Cells;
import dev.sluice.internal.io.Bytes;

/**
 * Hashes a row by folding in its values in column order, so that a row at a time and a column at a
 * time give the same result. Hashes are added up, not XORed: two equal rows must not cancel.
 */
public final class RowHash {
  public static final long START = 0x243F6A8885A308D3L;

  private RowHash() {}

  public static long of(Storage[] columns, byte[] data, int firstCell) {
    long hash = START;
    int cell = firstCell;
    for (Storage column : columns) {
      int end = Cells.end(data, cell);
      if (Cells.isNull(data, cell)) {
        hash = withNull(hash);
      } else if (column.isNumber()) {
        hash = with(hash, Cells.number(data, cell));
      } else {
        int from = Cells.payload(data, cell);
        hash = with(hash, Bytes.hash(data, from, end - from));
      }
      cell = end;
    }
    return hash;
  }

  /** Folds in a number, or the {@link Bytes#hash} of anything else. */
  public static long with(long hash, long value) {
    return Bytes.mix(hash, value);
  }

  public static long withNull(long hash) {
    return Bytes.mix(Long.rotateLeft(hash, 23), START);
  }
}
