package dev.sluice.internal.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;

/** Turns the text of one value into a cell, exactly or not at all. Thread-safe. */
public interface ValueParser {
  /**
   * Adds the cell, or returns false and adds nothing. The text is not empty; its array is padded.
   */
  boolean parse(byte[] text, int from, int to, Buffer row);

  default boolean parse(String text, Buffer row) {
    Buffer bytes = Buffer.of(text.getBytes(UTF_8));
    return parse(bytes.array(), 0, bytes.size(), row);
  }
}
