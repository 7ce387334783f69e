package dev.sluice.deliver;

import java.util.List;

/** A sink's word that the target has a whole chunk. Immutable. */
public final class Receipt {
  private final long rows;
  private final long rowsSent;
  private final long bytesSent;
  private final List<String> labels;

  private Receipt(long rows, long rowsSent, long bytesSent, List<String> labels) {
    this.rows = rows;
    this.rowsSent = rowsSent;
    this.bytesSent = bytesSent;
    this.labels = labels;
  }

  /** The target has this many rows of the chunk, all of them sent just now. */
  public static Receipt of(long rows) {
    return new Receipt(rows, rows, 0, List.of());
  }

  /** Says what travelled, which is less than the chunk if the target had some of it already. */
  public Receipt sent(long rowCount, long bytes, List<String> loadLabels) {
    return new Receipt(rows, rowCount, bytes, List.copyOf(loadLabels));
  }

  long rows() {
    return rows;
  }

  long rowsSent() {
    return rowsSent;
  }

  long bytesSent() {
    return bytesSent;
  }

  List<String> labels() {
    return labels;
  }
}
