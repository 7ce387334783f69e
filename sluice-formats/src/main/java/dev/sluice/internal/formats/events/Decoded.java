package dev.sluice.internal.formats.events;

import dev.sluice.cells.Buffer;
import org.jspecify.annotations.Nullable;

/** What decoding has found out about an {@link Event}, and its rows as cells if they were made. */
public final class Decoded {
  private final Buffer before = new Buffer(0);
  private final Buffer after = new Buffer(0);

  /** The number of its message in the block. */
  int message;

  int index;
  boolean isLast;
  Envelope envelope = Envelope.DEBEZIUM;
  @Nullable RuntimeException fault;
  @Nullable RowLayout layout;

  /** Its number among its message's events, from 0. */
  public int index() {
    return index;
  }

  /** Whether its message has no more events. */
  public boolean isLast() {
    return isLast;
  }

  /** The envelope that its message has. */
  public Envelope envelope() {
    return envelope;
  }

  /**
   * Throws the {@link SluiceException} or the {@link Refusal} that stopped its decoding, if any.
   */
  public void check() {
    if (fault != null) {
      throw fault;
    }
  }

  /** Whether the buffers have its old and new rows, as far as it has them, in this layout. */
  public boolean hasCells(@Nullable RowLayout wanted) {
    return layout != null && layout == wanted;
  }

  public Buffer before() {
    return before;
  }

  public Buffer after() {
    return after;
  }
}
