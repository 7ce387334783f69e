package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.row.Cells;
import dev.sluice.internal.text.ValueText;

/**
 * Finds the fields of each record in a block, and copies nothing. For one thread.
 *
 * <p>Lines end with LF, CRLF or CR. A quote inside an unquoted field is text. Text after a closing
 * quote makes the record malformed. {@link CsvSplitter} follows the same rules.
 */
public final class CsvRecords {
  private static final long QUOTES = Bytes.repeat('"');
  private static final long LINE_FEEDS = Bytes.repeat('\n');
  private static final long RETURNS = Bytes.repeat('\r');
  private static final long LOW_BITS = Bytes.repeat(1);

  private static final byte PLAIN = 0;
  private static final byte QUOTED = 1;
  private static final byte ESCAPED = 2;

  private final byte delimiter;
  private final long delimiters;
  private final int[] starts;
  private final int[] ends;
  private final byte[] kinds;

  private byte[] text = new byte[0];
  private int size;
  private int position;
  private long nextLine;
  private long line;
  private int recordStart;
  private int recordEnd;
  private int fieldCount;
  private int malformedField;
  private boolean hasUnquotedField;

  /** Fields past the most that are expected are counted, not kept. */
  public CsvRecords(byte delimiter, int mostFields) {
    this.delimiter = delimiter;
    this.delimiters = Bytes.repeat(delimiter);
    this.starts = new int[mostFields + 1];
    this.ends = new int[mostFields + 1];
    this.kinds = new byte[mostFields + 1];
  }

  public void reset(CsvBlock block) {
    text = block.text().array();
    size = block.text().size();
    position = 0;
    nextLine = block.firstLine();
  }

  public boolean next() {
    if (position >= size) {
      return false;
    }
    byte[] bytes = text;
    int spare = starts.length - 1;
    int at = position;
    int count = 0;
    line = nextLine++;
    recordStart = at;
    malformedField = -1;
    boolean unquoted = false;
    while (true) {
      int field = Math.min(count++, spare);
      if (bytes[at] == '"') {
        at = quotedField(field, at + 1);
      } else {
        starts[field] = at;
        at = firstOf(bytes, at, delimiters);
        ends[field] = at;
        kinds[field] = PLAIN;
        unquoted = true;
      }
      if (bytes[at] != delimiter) {
        break;
      }
      at++;
    }
    fieldCount = count;
    hasUnquotedField = unquoted;
    recordEnd = at;
    position = bytes[at] == '\r' && bytes[at + 1] == '\n' ? at + 2 : at + 1;
    return true;
  }

  /** Reads a field from just after its opening quote, and returns where the field ends. */
  private int quotedField(int field, int from) {
    byte[] bytes = text;
    byte kind = QUOTED;
    int at = firstOf(bytes, from, QUOTES);
    while (bytes[at] != '"' || bytes[at + 1] == '"') {
      if (bytes[at] == '"') {
        kind = ESCAPED;
        at++;
      } else if (bytes[at] == '\n' || bytes[at + 1] != '\n') {
        nextLine++;
      }
      at = firstOf(bytes, at + 1, QUOTES);
    }
    starts[field] = from;
    ends[field] = at;
    kinds[field] = kind;
    int end = firstOf(bytes, at + 1, delimiters);
    if (end != at + 1 && malformedField < 0) {
      malformedField = field;
      starts[field] = from - 1;
      ends[field] = end;
      kinds[field] = PLAIN;
    }
    return end;
  }

  /** The first line break, or byte of the pattern. The block's last line feed ends the search. */
  private static int firstOf(byte[] bytes, int from, long pattern) {
    for (int at = from; ; at += Long.BYTES) {
      long word = Bytes.readLong(bytes, at);
      long marks =
          (zeros(word ^ pattern) | zeros(word ^ LINE_FEEDS) | zeros(word ^ RETURNS))
              & Bytes.HIGH_BITS;
      if (marks != 0) {
        return at + (Long.numberOfTrailingZeros(marks) >>> 3);
      }
    }
  }

  /** Exact up to the first zero byte, which is all that a search needs. */
  private static long zeros(long word) {
    return (word - LOW_BITS) & ~word;
  }

  public long line() {
    return line;
  }

  /** The line on which the record ends, which is a later one if a quoted field holds breaks. */
  public long lastLine() {
    return nextLine - 1;
  }

  public byte[] text() {
    return text;
  }

  public int recordStart() {
    return recordStart;
  }

  /** Where the record ends, before its line break. */
  public int recordEnd() {
    return recordEnd;
  }

  /** Whether the record has nothing but spaces. */
  public boolean isBlank() {
    int at = recordStart;
    while (at < recordEnd && text[at] == ' ') {
      at++;
    }
    return at == recordEnd && fieldCount == 1;
  }

  /** Forgets a last field that is there only because the line ends with a delimiter. */
  public boolean dropTrailingDelimiter(int fields) {
    boolean trails = fieldCount == fields + 1 && text[recordEnd - 1] == delimiter;
    if (trails) {
      fieldCount = fields;
    }
    return trails;
  }

  public int fieldCount() {
    return fieldCount;
  }

  /**
   * Refuses a malformed record of several lines: they may be good rows, which must not be set aside
   * as one.
   */
  public void checkNotJoined(String file, int expected, String outcome) {
    if (lastLine() > line && (malformedField >= 0 || fieldCount != expected)) {
      throw new SluiceException(
          ErrorCode.BAD_INPUT,
          "%s, lines %d to %d: quotes join these lines into one row, which has %s. A quote on line %d is probably not closed: close it, or double it if it is text.%s"
              .formatted(
                  file,
                  line,
                  lastLine(),
                  malformedField >= 0
                      ? "text after a closing quote"
                      : "a field count of %d where the header has %d"
                          .formatted(fieldCount, expected),
                  line,
                  outcome));
    }
  }

  /** What to say of a record that has another number of fields. */
  public String wrongFieldCount(int expected) {
    return "the row has %d field%s, but the header has %d. Mend the row, and quote any value that holds %s"
        .formatted(
            fieldCount,
            fieldCount == 1 ? "" : "s",
            expected,
            ValueText.quote(Character.toString(delimiter)));
  }

  /** The first field with text after its closing quote, or -1. */
  public int malformedField() {
    return malformedField;
  }

  /** Where the field's text starts, inside any quotes. */
  public int start(int field) {
    return starts[field];
  }

  public int end(int field) {
    return ends[field];
  }

  public boolean isQuoted(int field) {
    return kinds[field] != PLAIN;
  }

  /**
   * Whether an empty field says "an empty string", not just "nothing". A writer that quotes every
   * field has no way to tell the two apart.
   */
  public boolean isDeliberatelyEmpty(int field) {
    return isQuoted(field) && hasUnquotedField;
  }

  /** Whether the text holds doubled quotes, each of which stands for one. */
  public boolean isEscaped(int field) {
    return kinds[field] == ESCAPED;
  }

  /** Adds the field as a cell of text, with doubled quotes made single. */
  public void addUnescaped(int field, Buffer row) {
    int quotes = 0;
    for (int at = starts[field]; at < ends[field]; at++) {
      quotes += text[at] == '"' ? 1 : 0;
    }
    int length = ends[field] - starts[field] - quotes / 2;
    Cells.addTag(row, length);
    byte[] out = row.ensure(length);
    int to = row.size();
    for (int at = starts[field]; at < ends[field]; at += text[at] == '"' ? 2 : 1) {
      out[to++] = text[at];
    }
    row.resize(to);
  }

  /** The start of a field, for a header or a message. Bad UTF-8 shows as replacement characters. */
  public String string(int field, int mostBytes) {
    String raw =
        new String(text, starts[field], Math.min(mostBytes, ends[field] - starts[field]), UTF_8);
    return isEscaped(field) ? raw.replace("\"\"", "\"") : raw;
  }
}
