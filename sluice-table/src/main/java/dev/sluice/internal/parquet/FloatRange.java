package dev.sluice.internal.parquet;

import dev.sluice.internal.row.Storage;

/**
 * What Iceberg records of floats and doubles, and a Parquet footer does not: bounds without NaN.
 */
record FloatRange(long nans, double least, double most) {
  static final FloatRange EMPTY =
      new FloatRange(0, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

  static FloatRange of(Storage storage, long[] bits, int from, int to) {
    long nans = 0;
    double least = EMPTY.least;
    double most = EMPTY.most;
    for (int i = from; i < to; i++) {
      double value =
          storage == Storage.FLOAT
              ? Float.intBitsToFloat((int) bits[i])
              : Double.longBitsToDouble(bits[i]);
      if (Double.isNaN(value)) {
        nans++;
      } else {
        least = Math.min(least, value);
        most = Math.max(most, value);
      }
    }
    return new FloatRange(nans, least, most);
  }

  FloatRange plus(FloatRange other) {
    return new FloatRange(
        nans + other.nans, Math.min(least, other.least), Math.max(most, other.most));
  }

  boolean hasBounds() {
    return least <= most;
  }
}
