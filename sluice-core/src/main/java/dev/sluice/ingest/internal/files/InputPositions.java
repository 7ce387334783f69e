package dev.sluice.ingest.internal.files;

import dev.sluice.ingest.Position;
import org.jspecify.annotations.Nullable;

/**
 * One input's positions. The first number is a record's line. The second is a hash of it and every
 * record before it, which is stored, and so must never change.
 */
final class InputPositions {
  /** The name of the lane when the source is one file, or a stream that is replayed. */
  static final String ONLY = "file";

  /** Starts the lane of a folder's file, and is followed by its path there. */
  static final String IN_FOLDER = ONLY + ":";

  final String name;

  private final long base;

  private @Nullable Position last;
  private long hash;
  private long hashBeforeLast;
  private long offsetOfLast = -1;

  /**
   * Starts before the first record.
   *
   * @param last the last record that the lake has
   * @param base added to every line
   */
  InputPositions(String name, @Nullable Position last, long base) {
    this.name = name;
    this.last = last;
    this.base = base;
  }

  /** The last record that was passed on, in this run or an earlier one. */
  @Nullable Position last() {
    return last;
  }

  long lastLine() {
    return last == null ? 0 : last.major() - base;
  }

  /** Where that record starts in the text, or -1 if this run has not seen it. */
  long offsetOfLast() {
    return offsetOfLast;
  }

  void startFromTheTop() {
    hash = 0;
  }

  void startFromTheLast() {
    hash = hashBeforeLast;
  }

  /** Moves over a record. One that is not before the last becomes the last. */
  Position advance(TextRecord record, long firstOffset) {
    long before = hash;

    hash = (Long.rotateLeft(hash, 27) ^ record.checksum()) * 0x9E3779B97F4A7C15L + 1;
    Position position = new Position(name, base + record.line(), hash);
    if (record.line() >= lastLine()) {
      last = position;
      hashBeforeLast = before;
      offsetOfLast = firstOffset + record.offset();
    }
    return position;
  }
}
