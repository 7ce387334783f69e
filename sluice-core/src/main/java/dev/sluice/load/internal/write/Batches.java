package dev.sluice.load.internal.write;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.RowBatch;
import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Deals out rows in batches of one partition each. Threads share it through {@link SharedBatches}.
 */
interface Batches extends Closeable {
  /**
   * Where a batch belongs.
   *
   * @param partition its cells, padded with zeros
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Ticket(long number, byte[] partition) {
    static Ticket of(long number, Buffer partition) {
      return new Ticket(
          number, Arrays.copyOf(partition.toByteArray(), partition.size() + Bytes.PADDING));
    }
  }

  /** Fills the batch with at least one row, or returns null at the end. */
  @Nullable Ticket fill(RowBatch batch) throws IOException;
}
