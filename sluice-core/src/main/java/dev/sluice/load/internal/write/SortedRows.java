package dev.sluice.load.internal.write;

import dev.sluice.Progress;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.RowBatch;
import dev.sluice.internal.row.SortKeyEncoder;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The surviving rows again, in the table's sort order within each partition. An entry's key is the
 * partition, the sort key, the row's place in the input order and the partition's length.
 */
final class SortedRows implements Batches {
  private final ExternalSorter.EntryIterator rows;
  private final Progress progress;
  private final Buffer partition = new Buffer(32);
  private boolean more;
  private long batches;

  /** Takes the sorter that {@link #sort} has filled. */
  SortedRows(ExternalSorter sorter, Progress progress) throws IOException {
    this.rows = sorter.newIterator();
    this.progress = progress;
    this.more = rows.next();
  }

  /** Returns whether the order is exact, which it is unless a sort key was too long. */
  static boolean sort(Batches source, RowBatch batch, SortKeyEncoder encoder, ExternalSorter sorter)
      throws IOException {
    boolean exact = true;
    long count = 0;
    Buffer key = new Buffer(64);
    try (ExternalSorter.EntryWriter out = sorter.newWriter()) {
      for (Ticket ticket = source.fill(batch); ticket != null; ticket = source.fill(batch)) {
        int partitionLength = ticket.partition().length - Bytes.PADDING;
        for (int row = 0; row < batch.rows(); row++) {
          int start = batch.start(row);
          key.set(ticket.partition(), 0, partitionLength);
          exact &= encoder.add(batch.data(), start, key);
          key.addLongBig(count++);
          key.addInt(partitionLength);
          out.put(key.array(), 0, key.size(), batch.data(), start, batch.start(row + 1) - start);
        }
      }
    }
    sorter.sort();
    return exact;
  }

  @Override
  public @Nullable Ticket fill(RowBatch batch) throws IOException {
    batch.clear();
    for (; more; more = rows.next()) {
      Slice key = rows.key();
      Slice row = rows.value();
      int length = Bytes.readInt(key.array(), key.offset() + key.length() - Integer.BYTES);
      if (batch.rows() == 0) {
        partition.set(key.array(), key.offset(), length);
      } else if (!partition.holds(key.array(), key.offset(), length)
          || !batch.hasRoomFor(row.length())) {
        break;
      }
      batch.add(row.array(), row.offset(), row.length());
    }
    progress.advance(batch.rows());
    return batch.rows() == 0 ? null : Ticket.of(batches++, partition);
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
