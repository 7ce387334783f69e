package dev.sluice.ingest.internal.reduce;

import dev.sluice.cells.Buffer;
import dev.sluice.sort.Slice;

/** What one version of a key does. It is stored as one byte, and what the constant names. */
public enum Action {
  DELETE,
  /** Leaves a row that is in a file already. Its places follow. */
  WRITE,
  /** Deletes the key, whose row lends its unchanged values to another key's. */
  MOVE,
  /**
   * Leaves a row, which follows as an {@link EventRow}. Its origin is the key and version of a
   * {@link #MOVE}, or empty.
   */
  UPDATE,
  /** Stands for a row that the table has, whose {@link RowDigest} follows. */
  COMPARE;

  private static final Action[] ALL = values();

  public static Action of(Slice stored) {
    return ALL[stored.array()[stored.offset()]];
  }

  /** What follows the byte. */
  public static Slice detail(Slice stored) {
    return stored.after(1);
  }

  /** Replaces the buffer's contents with the byte. */
  @SuppressWarnings("EnumOrdinal") // Spill files have the order.
  public Buffer start(Buffer out) {
    out.clear();
    out.add(ordinal());
    return out;
  }

  /** Whether a row may need the values of the version before this one. */
  public boolean needsEarlier() {
    return this == MOVE || this == UPDATE;
  }
}
