package dev.sluice.internal.write;

import dev.sluice.cells.Buffer;
import dev.sluice.sort.Slice;

/** The number by which a sorter's key starts, to keep each table's entries together. */
public final class TableNumbers {
  public static final int BYTES = 2;

  /** How many tables may share a sorter. */
  public static final int MOST = 0xFF00;

  private TableNumbers() {}

  public static void add(Buffer key, int number) {
    key.add(number >>> 8);
    key.add(number);
  }

  public static int of(Slice key) {
    return ((key.array()[key.offset()] & 0xFF) << 8) | (key.array()[key.offset() + 1] & 0xFF);
  }
}
