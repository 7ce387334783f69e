package dev.sluice.internal.row;

/** Rows that show their cells, for Sluice's own encoders. */
public interface CellSource {
  /** The current row. The view is reused. */
  RowView cells();
}
