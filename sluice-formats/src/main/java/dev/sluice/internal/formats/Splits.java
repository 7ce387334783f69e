package dev.sluice.internal.formats;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.CsvSplitter;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One pass through an input. Threads call it one at a time, and read its splits side by side. */
public interface Splits extends Closeable {
  /** The {@link Split#firstLine} of the next split. */
  long nextLine();

  /** Returns null at the end. The split may lie in the space, until the thread's next call. */
  @Nullable Split next(Space space) throws IOException;

  /** The SHA-256 of the input as it is stored. Called once, after the last split. */
  String digest() throws IOException;

  /**
   * The memory that a thread has for its split.
   *
   * @param small holds {@code size} bytes
   * @param large gives a buffer for a row up to the limit, and may wait for another thread
   */
  record Space(int size, Buffer small, CsvSplitter.LargeBuffer large) {
    /** Space for a short look at an input, outside the budget. */
    public static Space of(int size) {
      return new Space(size, new Buffer(size), () -> new Buffer(size));
    }
  }
}
