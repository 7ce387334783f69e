package dev.sluice.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Bytes;

/**
 * Finds the fields of each record in a block, and copies nothing. For one thread.
 *
 * <p>Lines end with LF, CRLF or CR. A quote inside an unquoted field is text. Text after a closing
 * quote makes the record malformed. {@link CsvSplitter} follows the same rules.
 */
public final class CsvRecords {

  private static final long LINE_FEEDS = Bytes.repeat('\n');
  private static final long RETURNS = Bytes.repeat('\r');
  private static final long LOW_BITS = Bytes.repeat(1);

  private static final byte PLAIN = 0;
  private static final byte QUOTED = 1;

  /** A flag beside the others. */
  private static final byte ESCAPED = 2;

  private final CsvSyntax syntax;
  private final byte delimiter;
  private final int quote;
  private final long quotes;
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
  public CsvRecords(CsvSyntax syntax, int mostFields) {
    this.syntax = syntax;
    this.quote = syntax.quote();
    this.quotes = syntax.quotes();
    this.delimiter = syntax.delimiter();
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
    if (syntax.isPostgres()) {
      skipEndsOfCopy();
    }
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
    boolean usual = !syntax.backslashes() && !syntax.padded();
    while (true) {
      int field = Math.min(count++, spare);
      if (!usual) {
        at = unusualField(field, at);
        unquoted |= !isQuoted(field);
      } else if (bytes[at] == quote) {
        at = quotedField(field, at + 1);
      } else {
        starts[field] = at;
        at = bytes[at] == delimiter ? at : firstOf(bytes, at, delimiters);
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

  /**
   * Like {@link #next}, for a caller that wants only where records are. It passes over the fields,
   * so it counts them only in the block's last record and in one that may be blank.
   */
  public boolean skip() {
    if (position >= size
        || syntax.backslashes()
        || syntax.padded()
        || text[position] == ' '
        || isLineBreak(position)) {
      return next();
    }
    long firstLine = nextLine;
    int at = firstOf(text, position, quotes);
    while (!isLineBreak(at)) {
      boolean opens = text[at] == quote && (at == position || text[at - 1] == delimiter);
      at = firstOf(text, opens ? quotedField(0, at + 1) : at + 1, quotes);
    }
    int after = text[at] == '\r' && text[at + 1] == '\n' ? at + 2 : at + 1;
    if (after >= size) {
      nextLine = firstLine;
      return next();
    }
    line = firstLine;
    nextLine++;
    recordStart = position;
    recordEnd = at;
    position = after;
    return true;
  }

  private boolean isLineBreak(int at) {
    return text[at] == '\n' || text[at] == '\r';
  }

  /** Passes over lines of a backslash and a point, with which PostgreSQL may end its rows. */
  private void skipEndsOfCopy() {
    while (position + 1 < size && text[position] == '\\' && text[position + 1] == '.') {
      int end = text[position + 2] == '\r' ? position + 3 : position + 2;
      if (text[end] != '\n') {
        return;
      }
      position = end + 1;
      nextLine++;
    }
  }

  /** Reads a field from just after its opening quote, and returns where the field ends. */
  private int quotedField(int field, int from) {
    byte[] bytes = text;
    byte kind = QUOTED;
    int at = firstOf(bytes, from, quotes);
    while (bytes[at] != quote || bytes[at + 1] == quote) {
      if (bytes[at] == quote) {
        kind = QUOTED | ESCAPED;
        at++;
      } else if (bytes[at] == '\n' || bytes[at + 1] != '\n') {
        nextLine++;
      }
      at = firstOf(bytes, at + 1, quotes);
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

  /** Reads a field a byte at a time, for backslashes and padding, and returns where it ends. */
  private int unusualField(int field, int from) {
    int start = pastPadding(from);
    int at = start;
    kinds[field] = PLAIN;
    if (text[at] == quote) {
      kinds[field] = QUOTED;
      for (at++; text[at] != quote || text[at + 1] == quote; at++) {
        if (text[at] == quote || isBackslash(at)) {
          kinds[field] |= ESCAPED;
          at++;
        }
        nextLine +=
            text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n' && !syntax.backslashes())
                ? 1
                : 0;
      }
      starts[field] = start + 1;
      ends[field] = at;
      at = pastPadding(at + 1);
      if (endsField(at)) {
        return at;
      }
      malformedField = malformedField < 0 ? field : malformedField;
      kinds[field] = PLAIN;
    }
    int end = at;
    for (; !endsField(at); at++) {
      if (isBackslash(at)) {
        kinds[field] |= ESCAPED;
        end = ++at + 1;
        nextLine += text[at] == '\n' ? 1 : 0;
      } else if (!syntax.isPadding(text[at])) {
        end = at + 1;
      }
    }
    starts[field] = start;
    ends[field] = end;
    return at;
  }

  private int pastPadding(int from) {
    int at = from;
    while (syntax.isPadding(text[at])) {
      at++;
    }
    return at;
  }

  private boolean isBackslash(int at) {
    return text[at] == '\\' && syntax.backslashes();
  }

  private boolean endsField(int at) {
    return text[at] == delimiter
        || text[at] == '\n'
        || (text[at] == '\r'
            && (!syntax.backslashes()
                || (text[at + 1] == '\n' && (quote != CsvSyntax.NO_QUOTE || syntax.isPostgres()))));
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

  /** The start of the record as it is written. */
  public String recordText(int mostBytes) {
    return new String(text, recordStart, Math.min(recordEnd - recordStart, mostBytes), UTF_8);
  }

  /** Whether the record has nothing but spaces. */
  public boolean isBlank() {
    int at = recordStart;
    while (at < recordEnd && text[at] == ' ') {
      at++;
    }
    return at == recordEnd && fieldCount == 1;
  }

  /**
   * Forgets the fields after these, if they are there only because the line ends with up to so many
   * delimiters.
   */
  public boolean dropTrailingDelimiters(int fields, int most) {
    int extra = fieldCount - fields;
    int at = recordEnd;
    for (int left = extra; left > 0 && extra <= most; left--) {
      while (syntax.isPadding(text[at - 1])) {
        at--;
      }
      if (text[--at] != delimiter || (at > 0 && isBackslash(at - 1))) {
        return false;
      }
    }
    boolean trails = extra > 0 && extra <= most;
    fieldCount = trails ? fields : fieldCount;
    return trails;
  }

  /**
   * Whether the record has several fields, and nothing in any, as a spreadsheet saves an empty row.
   */
  public boolean hasOnlyDelimiters() {
    int at = recordStart;
    while (at < recordEnd && (text[at] == delimiter || text[at] == ' ')) {
      at++;
    }
    return at == recordEnd && fieldCount > 1;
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
    return (kinds[field] & QUOTED) != 0;
  }

  /**
   * Whether an empty field says "an empty string", not just "nothing". A writer that quotes every
   * field has no way to tell the two apart.
   */
  public boolean isDeliberatelyEmpty(int field) {
    return isQuoted(field) && hasUnquotedField;
  }

  /** Whether the text holds doubled quotes or backslashes, which stand for something else. */
  public boolean isEscaped(int field) {
    return (kinds[field] & ESCAPED) != 0;
  }

  /** Whether the field is a backslash and N, which is NULL where backslashes escape. */
  public boolean isEscapedNull(int field) {
    return ends[field] - starts[field] == 2
        && isBackslash(starts[field])
        && text[starts[field] + 1] == 'N';
  }

  /** Adds the field as a cell of text. */
  public void addUnescaped(int field, Buffer row) {
    int cell = Cells.open(row);
    addText(field, ends[field], row);
    Cells.close(row, cell);
  }

  /** Replaces the buffer's contents with what the field stands for. */
  public void unescape(int field, Buffer out) {
    out.clear();
    addText(field, ends[field], out);
  }

  /** Adds what the field stands for. */
  public void addText(int field, Buffer out) {
    addText(field, ends[field], out);
  }

  private void addText(int field, int end, Buffer row) {
    Escapes.addText(syntax, isQuoted(field), text, starts[field], end, row);
  }

  /** The start of a field, for a header or a message. Bad UTF-8 shows as replacement characters. */
  public String string(int field, int mostBytes) {
    Buffer start = new Buffer(0);
    addText(field, starts[field] + Math.min(mostBytes, ends[field] - starts[field]), start);
    return new String(start.array(), 0, start.size(), UTF_8);
  }
}
