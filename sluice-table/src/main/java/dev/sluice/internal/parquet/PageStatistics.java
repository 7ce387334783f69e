package dev.sluice.internal.parquet;

import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Storage;
import java.util.Arrays;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.internal.column.columnindex.BinaryTruncator;
import org.apache.parquet.io.api.Binary;

/** Finds the least and greatest of a page's values, in the order that Parquet gives their type. */
final class PageStatistics {
  /**
   * A footer stays in memory until its file is closed, so long bounds are widened to short ones.
   */
  private static final int LONGEST_BOUND = 256;

  private PageStatistics() {}

  /** The values, which may be none, are in the form of {@link ColumnValues#values}. */
  static Statistics<?> of(ParquetColumn column, byte[] data, long[] values, int from, int to) {
    Statistics<?> statistics = Statistics.createStats(column.descriptor().getPrimitiveType());
    if (from < to) {
      switch (column.storage()) {
        case BOOLEAN, INT32, INT64 -> addIntegers(statistics, column.storage(), values, from, to);
        case FLOAT, DOUBLE -> addFloats(statistics, column.storage(), values, from, to);
        case FIXED, BINARY -> addBytes(statistics, column, data, values, from, to);
        case NESTED, NONE -> throw new IllegalArgumentException("No pages are " + column.storage());
      }
    }
    return statistics;
  }

  private static void addIntegers(
      Statistics<?> statistics, Storage storage, long[] values, int from, int to) {
    long least = Long.MAX_VALUE;
    long most = Long.MIN_VALUE;
    for (int i = from; i < to; i++) {
      least = Math.min(least, values[i]);
      most = Math.max(most, values[i]);
    }
    for (long bound : new long[] {least, most}) {
      if (storage == Storage.BOOLEAN) {
        statistics.updateStats(bound != 0);
      } else if (storage == Storage.INT32) {
        statistics.updateStats((int) bound);
      } else {
        statistics.updateStats(bound);
      }
    }
  }

  private static void addFloats(
      Statistics<?> statistics, Storage storage, long[] values, int from, int to) {
    FloatRange range = FloatRange.of(storage, values, from, to);
    // As in parquet-java, a NaN becomes a bound, which tells readers not to rely on the bounds.
    double most = range.nans() > 0 ? Double.NaN : range.most();
    for (double bound : new double[] {range.hasBounds() ? range.least() : most, most}) {
      if (storage == Storage.FLOAT) {
        statistics.updateStats((float) bound);
      } else {
        statistics.updateStats(bound);
      }
    }
  }

  private static void addBytes(
      Statistics<?> statistics,
      ParquetColumn column,
      byte[] data,
      long[] values,
      int from,
      int to) {
    if (!column.isOrdered()) {
      return;
    }
    // Flipping the top bit turns the order of signed words into that of unsigned ones. A decimal's
    // first byte holds its sign, and is compared as it is.
    long flip = column.field().type() instanceof Types.DecimalType ? 0 : Long.MIN_VALUE;
    long least = values[from];
    long most = least;
    long leastHead = head(data, least) ^ flip;
    long mostHead = leastHead;
    for (int i = from + 1; i < to; i++) {
      long head = head(data, values[i]) ^ flip;
      if (head < leastHead || (head == leastHead && compare(data, values[i], least) < 0)) {
        least = values[i];
        leastHead = head;
      }
      if (head > mostHead || (head == mostHead && compare(data, values[i], most) > 0)) {
        most = values[i];
        mostHead = head;
      }
    }
    BinaryTruncator truncator =
        BinaryTruncator.getTruncator(column.descriptor().getPrimitiveType());
    int longest = column.storage() == Storage.FIXED ? Integer.MAX_VALUE : LONGEST_BOUND;
    statistics.updateStats(copy(truncator.truncateMin(binary(data, least), longest)));
    statistics.updateStats(copy(truncator.truncateMax(binary(data, most), longest)));
  }

  /** The first eight bytes, filled with zeros. */
  private static long head(byte[] data, long value) {
    int bits = Math.min(ColumnValues.length(value), Long.BYTES) * Byte.SIZE;
    return Bytes.readLongBig(data, ColumnValues.start(value))
        & ~(-1L >>> (bits / 2) >>> (bits / 2));
  }

  private static int compare(byte[] data, long left, long right) {
    int leftStart = ColumnValues.start(left);
    int rightStart = ColumnValues.start(right);
    return Arrays.compareUnsigned(
        data,
        leftStart,
        leftStart + ColumnValues.length(left),
        data,
        rightStart,
        rightStart + ColumnValues.length(right));
  }

  private static Binary binary(byte[] data, long value) {
    return Binary.fromReusedByteArray(data, ColumnValues.start(value), ColumnValues.length(value));
  }

  private static Binary copy(Binary bound) {
    return Binary.fromConstantByteArray(bound.getBytes());
  }
}
