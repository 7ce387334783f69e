package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.CsvRecords;
import dev.sluice.internal.formats.Fault;

/**
 * The text of one field, without escapes, and without the spaces that mean nothing around a number
 * or a date. For one thread.
 */
final class FieldText implements CharSequence {
  byte[] text = new byte[0];
  int from;
  int to;

  /** Whether there were spaces around it. */
  boolean wasPadded;

  private final Buffer unescaped = new Buffer(0);

  void read(CsvRecords records, int field) {
    text = records.text();
    from = records.start(field);
    to = records.end(field);
    if (records.isEscaped(field)) {
      records.unescape(field, unescaped);
      text = unescaped.array();
      from = 0;
      to = records.isEscapedNull(field) ? 0 : unescaped.size();
    }
    int length = to - from;
    while (from < to && (text[from] == ' ' || text[from] == '\t')) {
      from++;
    }
    while (from < to && (text[to - 1] == ' ' || text[to - 1] == '\t')) {
      to--;
    }
    wasPadded = to - from < length;
  }

  /** Stands for other text from here on. */
  void become(Buffer other) {
    text = other.array();
    from = 0;
    to = other.size();
  }

  void become(String other) {
    become(Buffer.of(other.getBytes(UTF_8)));
  }

  @Override
  public int length() {
    return to - from;
  }

  /** A character for each byte. */
  @Override
  public char charAt(int index) {
    return (char) (text[from + index] & 0xFF);
  }

  @Override
  public CharSequence subSequence(int start, int end) {
    return new String(text, from + start, end - start, UTF_8);
  }

  @Override
  public boolean isEmpty() {
    return from == to;
  }

  boolean has(char wanted) {
    return has(text, from, to, wanted);
  }

  static boolean has(byte[] text, int from, int to, char wanted) {
    for (int at = from; at < to; at++) {
      if (text[at] == wanted) {
        return true;
      }
    }
    return false;
  }

  /** As much as a message shows. */
  @Override
  public String toString() {
    return new String(text, from, Math.min(to - from, Fault.LONGEST_VALUE_SHOWN), UTF_8);
  }
}
