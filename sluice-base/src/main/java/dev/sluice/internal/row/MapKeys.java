package dev.sluice.internal.row;

import dev.sluice.cells.Cells;
import dev.sluice.internal.io.BytesIndex;

/** Checks the keys of a map's cell. */
public final class MapKeys {
  private MapKeys() {}

  /** The cell of the first key that an earlier one equals, or -1. */
  public static int findRepeated(byte[] data, int map) {
    return findRepeated(data, Cells.payload(data, map), Cells.end(data, map));
  }

  /** The same, for entries that lie in this range. */
  public static int findRepeated(byte[] data, int from, int to) {
    int entries = 0;
    for (int key = from; key < to; key = Cells.end(data, Cells.end(data, key))) {
      entries++;
    }
    BytesIndex keys = new BytesIndex(entries);
    for (int key = from; key < to; key = Cells.end(data, Cells.end(data, key))) {
      int known = keys.size();
      if (keys.add(data, key, Cells.end(data, key) - key) < known) {
        return key;
      }
    }
    return -1;
  }
}
