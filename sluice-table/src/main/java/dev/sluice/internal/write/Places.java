package dev.sluice.internal.write;

import dev.sluice.cells.Buffer;
import dev.sluice.connector.Digests;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.lake.internal.PositionDeletes;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.io.CloseableIterable;

/** Where rows are: pairs of a file's id and a position, both big-endian, so that they sort. */
public final class Places {
  public static final int BYTES = Long.BYTES + Integer.BYTES;

  private Places() {}

  /**
   * A digest of the location. A commit checks that it finds exactly the rows that it looked for.
   */
  public static long fileId(String location) {
    return Long.parseUnsignedLong(Digests.of(location).substring(0, 16), 16);
  }

  public static void add(Buffer out, long fileId, long position) {
    out.addLongBig(fileId);
    out.addInt(Integer.reverseBytes(Math.toIntExact(position)));
  }

  /** Moves to the first entry whose key starts with a place in this file, if there is one. */
  public static boolean seek(ExternalSorter.EntryIterator entries, long fileId) throws IOException {
    return entries.seek(ByteBuffer.allocate(Long.BYTES).putLong(fileId).array())
        && isIn(entries, fileId);
  }

  public static boolean isIn(ExternalSorter.EntryIterator entry, long fileId) {
    return Bytes.readLongBig(entry.key().array(), entry.key().offset()) == fileId;
  }

  public static int position(ExternalSorter.EntryIterator entry) {
    return Integer.reverseBytes(
        Bytes.readInt(entry.key().array(), entry.key().offset() + Long.BYTES));
  }

  /**
   * Decides what a sorter's entry, whose key starts with a place, does to the set of rows to
   * delete.
   */
  public interface Marks {
    void mark(Slice key, int position, BitSet rows);
  }

  /**
   * Deletes the marked rows of these files, and closes the list. Most of a delete file's time is
   * spent waiting for the storage, so more threads than cores pay.
   */
  public static void delete(
      CloseableIterable<FileScanTask> files,
      ExternalSorter sorted,
      Marks marks,
      PositionDeletes deletes,
      int threads)
      throws IOException {
    try (files;
        ExternalSorter.EntryIterator places = sorted.newIterator()) {
      Workers.Shared<FileScanTask> shared = new Workers.Shared<>(files.iterator());
      Workers.run(
          "delete",
          threads,
          () -> {
            try (PositionDeletes.Writer writer = deletes.newWriter(threads)) {
              for (FileScanTask file = shared.next(); file != null; file = shared.next()) {
                BitSet rows = marked(places, fileId(file.file().location()), marks);
                if (!rows.isEmpty()) {
                  writer.delete(file, position -> rows.stream().forEach(position::accept));
                }
              }
            }
          });
      deletes.finish();
    }
  }

  private static BitSet marked(ExternalSorter.EntryIterator places, long file, Marks marks)
      throws IOException {
    BitSet rows = new BitSet();
    synchronized (places) {
      for (boolean more = seek(places, file); more && isIn(places, file); more = places.next()) {
        marks.mark(places.key(), position(places), rows);
      }
    }
    return rows;
  }
}
