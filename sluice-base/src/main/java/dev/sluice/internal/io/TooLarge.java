package dev.sluice.internal.io;

import dev.sluice.ByteSize;
import java.io.IOException;

/** A file is past a limit. The message completes "The file has", with the cure and no full stop. */
public final class TooLarge extends IOException {
  private static final long serialVersionUID = 1L;

  public TooLarge(String message) {
    super(message);
  }

  public static TooLarge columns(int limit) {
    return new TooLarge("over " + limit + " columns, the limit. Raise --max-columns");
  }

  public static TooLarge depth(int limit) {
    return new TooLarge("values nested over " + limit + " deep, the limit. Raise --max-depth");
  }

  /** The part is one such as "a footer". */
  public static TooLarge forMemory(String part, long bytes) {
    return new TooLarge(
        "%s of %s, too much for the memory. Raise --memory".formatted(part, new ByteSize(bytes)));
  }
}
