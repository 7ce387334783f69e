package dev.sluice.changes.internal;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Digests;
import dev.sluice.internal.row.RowView;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.Arrays;

/**
 * Builds a sorter's key: the cells that rows are grouped by, then a kind and a number that keep the
 * entries of one group apart and in order. For one thread.
 */
final class SortKey {
  private static final int SUFFIX = 1 + Long.BYTES;

  /** Longer cells are replaced by their SHA-256, which is as good as their value. */
  private static final int LONGEST = 64;

  private static final int POSITION_BITS = 32;

  private final Buffer cells = new Buffer(LONGEST);
  private final Buffer key = new Buffer(LONGEST + SUFFIX);
  private final MessageDigest digest = Digests.sha256();
  private int groupLength;

  /** A number for a row of a plan's file. */
  static long origin(long file, long position) {
    return file << POSITION_BITS | position;
  }

  /** Groups by these columns of the row. */
  SortKey of(RowView row, int[] columns) {
    cells.clear();
    for (int column : columns) {
      row.addCell(column, cells);
    }
    return group();
  }

  /** Groups by all of the row. */
  SortKey of(RowView row) {
    cells.clear();
    row.addCells(cells);
    return group();
  }

  /** Puts every entry in a group of its own, in order. */
  SortKey of(long number) {
    cells.clear();
    cells.addLongBig(number);
    return group();
  }

  private SortKey group() {
    key.clear();
    key.add(cells.size() > LONGEST ? 1 : 0);
    if (cells.size() > LONGEST) {
      digest.update(cells.array(), 0, cells.size());
      key.add(digest.digest(), 0, digest.getDigestLength());
    } else {
      key.add(cells);
    }
    groupLength = key.size();
    return this;
  }

  /** What every entry of the group starts with. */
  byte[] prefix() {
    return Arrays.copyOf(key.array(), groupLength);
  }

  long hash() {
    return Bytes.hash(key.array(), 0, groupLength);
  }

  void put(ExternalSorter.EntryWriter out, int kind, long number, Buffer value) throws IOException {
    key.resize(groupLength);
    key.add(kind);
    key.addLongBig(number);
    out.put(key.array(), 0, key.size(), value.array(), 0, value.size());
  }

  static int groupLength(Slice key) {
    return key.length() - SUFFIX;
  }

  static int kind(Slice key) {
    return key.array()[key.offset() + groupLength(key)];
  }

  static long number(Slice key) {
    return Bytes.readLongBig(key.array(), key.offset() + key.length() - Long.BYTES);
  }
}
