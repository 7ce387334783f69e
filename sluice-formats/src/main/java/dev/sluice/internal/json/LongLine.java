package dev.sluice.internal.json;

import dev.sluice.cells.Buffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * What is kept of a line that is too long to hold: its checksum, and up to 1 MiB of its text with
 * the long strings cut. That is mostly still JSON, and tells which row the line was for.
 */
public final class LongLine {
  /** How much of an event that is over the limit goes to the dead letters. */
  public static final int START = 8 << 10;

  private static final int MOST_KEPT = 1 << 20;

  /** Room for the longest key, with every character escaped. */
  private static final int LONGEST_STRING = 100 << 10;

  private final Checksum checksum = new CRC32C();
  private final Buffer kept = new Buffer(0);
  private final long offset;
  private boolean quoted;
  private boolean escaped;
  private int stringStart;
  private int lastEscape;
  private boolean cutting;

  public LongLine(long offset) {
    this.offset = offset;
  }

  public void add(byte[] text, int from, int to) {
    checksum.update(text, from, to - from);
    for (int at = from; at < to && kept.size() < MOST_KEPT; at++) {
      byte next = text[at];
      if (next == '"' && !escaped) {
        quoted = !quoted;
        cutting = false;
        stringStart = kept.size();
      } else if (quoted && !cutting) {
        // An escape has up to six bytes, and is not cut in two.
        cutting =
            kept.size() - stringStart > LONGEST_STRING
                && !escaped
                && (next == '\\' || kept.size() - lastEscape >= 6);
      }
      escaped = next == '\\' && !escaped;
      lastEscape = escaped ? kept.size() : lastEscape;
      if (!cutting) {
        kept.add(next);
      }
    }
  }

  /** The bytes of the stream before the line. */
  public long offset() {
    return offset;
  }

  /** The CRC-32C of the whole line. */
  public long checksum() {
    return checksum.getValue();
  }

  /** A cut may have split a character, or the second half off a surrogate pair. */
  public byte[] shortened() {
    return kept.toByteArray();
  }

  public byte[] start() {
    return Arrays.copyOf(kept.array(), Math.min(kept.size(), START));
  }
}
