package dev.sluice.internal.row;

import org.jspecify.annotations.Nullable;

/** Rows that show their cells, for Sluice's own encoders. */
public interface CellSource {
  /** The current row. The view is reused, and must be asked for again for each row. */
  RowView cells();

  /** Null unless the rows come a column at a time. */
  default @Nullable CellRun run() {
    return null;
  }
}
