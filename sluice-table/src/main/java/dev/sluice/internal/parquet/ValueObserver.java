package dev.sluice.internal.parquet;

import org.jspecify.annotations.Nullable;

/** Sees every distinct value that is written, at least once. Any thread may call. */
public interface ValueObserver {
  /** Sees nothing. */
  ValueObserver NONE = column -> null;

  /** Returns what wants to see the column at this position, if anything does. */
  @Nullable Column column(int position);

  /** The values of one column, as its cells hold them. */
  interface Column {
    void seeNumber(long value);

    void seeBytes(byte[] data, int from, int length);
  }
}
