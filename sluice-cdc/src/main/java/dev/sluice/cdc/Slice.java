package dev.sluice.cdc;

import org.apache.iceberg.expressions.Expression;

/**
 * The rows of a partition that has come, gone or been rewritten. One column tells which they are.
 */
public interface Slice {
  String column();

  /** Whether it has the row with this cell, of the column's type in {@link Definition#schema}. */
  boolean holds(byte[] data, int cell);

  /** True of all its rows, and perhaps of others. It spares reading most of the lake's files. */
  Expression filter();
}
