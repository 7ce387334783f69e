package dev.sluice.ingest.internal;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Digests;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Where rows are: pairs of a file's id and a position, both big-endian, so that they sort. */
final class Places {
  static final int BYTES = Long.BYTES + Integer.BYTES;

  private Places() {}

  /**
   * A digest of the location. A commit checks that it finds exactly the rows that it looked for.
   */
  static long fileId(String location) {
    return Long.parseUnsignedLong(Digests.of(location).substring(0, 16), 16);
  }

  static void add(Buffer out, long fileId, long position) {
    out.addLongBig(fileId);
    out.addInt(Integer.reverseBytes(Math.toIntExact(position)));
  }

  /** Moves to the first entry whose key starts with a place in this file, if there is one. */
  static boolean seek(ExternalSorter.EntryIterator entries, long fileId) throws IOException {
    return entries.seek(ByteBuffer.allocate(Long.BYTES).putLong(fileId).array())
        && isIn(entries, fileId);
  }

  static boolean isIn(ExternalSorter.EntryIterator entry, long fileId) {
    return Bytes.readLongBig(entry.key().array(), entry.key().offset()) == fileId;
  }

  static int position(ExternalSorter.EntryIterator entry) {
    return Integer.reverseBytes(
        Bytes.readInt(entry.key().array(), entry.key().offset() + Long.BYTES));
  }
}
