package dev.sluice.internal.write;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.RowGroupEncoder;

/**
 * How many threads encode, and how large their row groups are, given the memory that is free.
 *
 * @param footerBytes each thread's memory for the footers of its open file and of those that are
 *     being closed
 * @param reserved the worst case of all the threads together
 */
public record WriteSizes(
    int threads, int batchBytes, int batchRows, long footerBytes, long reserved) {
  private static final int MOST_BATCH_ROWS = 1 << 20;
  private static final long LEAST_SHARE = 16 << 10;

  /**
   * Shares out the free memory.
   *
   * @param readerBytes what each thread reserves for itself, from the same memory, to read the rows
   */
  public static WriteSizes of(long free, int mostThreads, int largestRow, long readerBytes) {
    long row = largestRow;
    int threads = Bytes.clamp(free / (6 * row + 2 * readerBytes + LEAST_SHARE), 1, mostThreads);
    long share = Math.max(0, free / threads - readerBytes);
    long footers = share / 8;
    int batchRows = Bytes.clamp(share / 7 / RowGroupEncoder.BYTES_PER_ROW, 1, MOST_BATCH_ROWS);
    long index = (long) batchRows * RowGroupEncoder.BYTES_PER_ROW;
    long rest = share - footers - index - 2 * row;
    // A batch, its encoded form and two pages, with a fifth to spare for the collector.
    long fitting = Math.max(rest * 2 / 9, (rest - 2L * RowGroupEncoder.PAGE_BYTES) * 2 / 5);
    int batchBytes = Bytes.clamp(fitting, largestRow, 1 << 30);
    long pages = 2 * (row + Math.min(batchBytes - row, RowGroupEncoder.PAGE_BYTES));
    return new WriteSizes(
        threads,
        batchBytes,
        batchRows,
        footers,
        threads * (2L * batchBytes + pages + index + footers));
  }

  /** For a caller that keeps memory aside for rows that are larger than this share allows. */
  public WriteSizes atMost(long share) {
    return new WriteSizes(threads, batchBytes, batchRows, footerBytes, Math.min(reserved, share));
  }
}
