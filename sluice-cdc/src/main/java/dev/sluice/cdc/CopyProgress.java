package dev.sluice.cdc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What is left of one table's copy: ranges of keys, each of which one reader at a time works on.
 */
final class CopyProgress {
  private static final int FIRST_CHUNK_ROWS = 20_000;
  private static final int LEAST_CHUNK_ROWS = 100;
  private static final int MOST_CHUNK_ROWS = 1 << 20;

  /** A change to the table waits for its open chunks, so they are sized to take about this long. */
  private static final long CHUNK_NANOS = Duration.ofSeconds(1).toNanos();

  /** Whether it is read in one transaction, with no cursor. */
  final boolean atOneMoment;

  private final List<Part> parts = new ArrayList<>();
  private int chunkRows = FIRST_CHUNK_ROWS;
  private boolean split;

  /** The rest of one range. */
  static final class Part {
    KeyRange range;
    boolean open;

    private Part(KeyRange range) {
      this.range = range;
    }

    void moveTo(List<String> cursor) {
      range = new KeyRange(cursor, range.upTo());
    }
  }

  CopyProgress(List<KeyRange> ranges, boolean atOneMoment) {
    this.atOneMoment = atOneMoment;
    ranges.forEach(range -> parts.add(new Part(range)));
    split = ranges.size() > 1;
  }

  /** Empty if the copy cannot go on after a kill. */
  List<KeyRange> ranges() {
    return atOneMoment ? List.of() : parts.stream().map(part -> part.range).toList();
  }

  Optional<Part> idlePart() {
    return parts.stream().filter(part -> !part.open).findFirst();
  }

  Chunk chunkOf(Part part, boolean first, Oversized oversized) {
    return new Chunk(part.range, atOneMoment ? 0 : chunkRows, first, oversized);
  }

  void tookRows(long rows, long nanos) {
    long fitting = rows * CHUNK_NANOS / Math.max(1, nanos);
    chunkRows =
        (int)
            Math.max(
                LEAST_CHUNK_ROWS, Math.min(fitting, Math.min(4L * chunkRows, MOST_CHUNK_ROWS)));
  }

  /** True once, when a table has turned out larger than a chunk. Small ones are never sampled. */
  boolean takeSplitDue() {
    boolean due = !split && parts.size() == 1 && parts.get(0).range.upTo().isEmpty();
    split = true;
    return due;
  }

  /** Cuts the only range, which is idle. */
  void split(List<List<String>> cursors) {
    List<String> after = parts.remove(0).range.after();
    for (List<String> cursor : cursors) {
      parts.add(new Part(new KeyRange(after, cursor)));
      after = cursor;
    }
    parts.add(new Part(new KeyRange(after, List.of())));
  }

  void finish(Part part) {
    parts.remove(part);
  }

  /** Whether the last row has been read. */
  boolean isRead() {
    return parts.isEmpty();
  }
}
