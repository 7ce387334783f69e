package dev.sluice.internal.write;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * A batch's final rows, grouped by table and partition in a sorter. An entry's key is its table's
 * number, the length of its partition, the partition's cells, and the row's key. Where the table
 * has a sort order, the sort key comes before the row's, and both are followed by the length of the
 * row's.
 */
public record PartitionedRows(ExternalSorter sorter) {
  static final int PARTITION_START = TableNumbers.BYTES + 2;

  /** The length of a key up to the end of its partition. */
  static int groupLength(byte[] key, int offset) {
    return PARTITION_START
        + (((key[offset + PARTITION_START - 2] & 0xFF) << 8)
            | (key[offset + PARTITION_START - 1] & 0xFF));
  }

  /** The key of the entry's row. */
  static void rowKey(Destination table, Slice entry, Buffer key) {
    int start = entry.offset() + groupLength(entry.array(), entry.offset());
    int end = entry.offset() + entry.length();
    if (table.order().isSorted()) {
      end -= Integer.BYTES;
      start = end - Bytes.readInt(entry.array(), end);
    }
    key.set(entry.array(), start, end - start);
  }

  public Writer newWriter() throws IOException {
    return new Writer(sorter.newWriter());
  }

  /** For one thread. */
  public static final class Writer implements Closeable {
    private final ExternalSorter.EntryWriter out;
    private final Buffer sorted = new Buffer(0);
    private @Nullable RowOrder order;
    private int ordered;

    private Writer(ExternalSorter.EntryWriter out) {
      this.out = out;
    }

    public void add(Destination table, Buffer key, Buffer row) throws IOException {
      if (order == null || ordered != table.number()) {
        ordered = table.number();
        order = new RowOrder(table.name(), table.schema(), table.spec(), table.order());
      }
      sorted.clear();
      TableNumbers.add(sorted, table.number());
      if (!order.add(row, key, sorted)) {
        table.orderIsExact().set(false);
      }
      out.put(sorted.array(), 0, sorted.size(), row.array(), 0, row.size());
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
