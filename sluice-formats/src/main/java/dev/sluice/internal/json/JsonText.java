package dev.sluice.internal.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Bytes;
import java.util.Set;

/**
 * Finds and checks the values in JSON text. The array is padded and a zero byte follows the text:
 * that byte is legal nowhere, so no loop needs to watch for the end.
 *
 * <p>Throughout this package, text that cannot be read throws {@link ErrorCode#BAD_ROW} with a
 * clause, to which the caller adds the place.
 */
public final class JsonText {
  private static final long QUOTES = Bytes.repeat('"');
  private static final long BACKSLASHES = Bytes.repeat('\\');
  private static final long LINE_FEEDS = Bytes.repeat('\n');
  private static final long SPACES = Bytes.repeat(' ');
  private static final long ONES = Bytes.repeat(1);
  private static final long ZEROS = Bytes.repeat('0');
  private static final long PAST_NINE = Bytes.repeat(0x80 - 10);
  private static final int NULL = word("null");
  private static final int TRUE = word("true");
  private static final int ALSE = word("alse");
  private static final String ESCAPES = "\"\\/bfnrt";
  private static final String ESCAPED = "\"\\/\b\f\n\r\t";
  private static final Set<String> NOT_FINITE = Set.of("NaN", "Infinity", "-Infinity");
  private static final int MOST_SHOWN = 400;
  private static final int DEEPEST_TRIED = 64;

  private JsonText() {}

  private static int word(String letters) {
    return Bytes.readInt(letters.getBytes(UTF_8), 0);
  }

  /** Puts text into a buffer as the other methods need it. */
  public static void load(Buffer buffer, byte[] text, int from, int to) {
    buffer.set(text, from, to - from);
    buffer.array()[buffer.size()] = 0;
  }

  /** The buffer's first line feed from here on, or its end. Writes one there, into the padding. */
  public static int lineEnd(Buffer buffer, int from) {
    byte[] text = buffer.array();
    text[buffer.size()] = '\n';
    for (int at = from; ; at += 2 * Long.BYTES) {
      long first = Bytes.readLong(text, at) ^ LINE_FEEDS;
      long second = Bytes.readLong(text, at + Long.BYTES) ^ LINE_FEEDS;
      if (((((first - ONES) & ~first) | ((second - ONES) & ~second)) & Bytes.HIGH_BITS) != 0) {
        int inFirst = Long.numberOfTrailingZeros(Bytes.matches(first, 0)) >>> 3;
        return at
            + inFirst
            + (inFirst < Long.BYTES
                ? 0
                : Long.numberOfTrailingZeros(Bytes.matches(second, 0)) >>> 3);
      }
    }
  }

  public static int skipSpace(byte[] text, int from) {
    int at = from;
    while (text[at] <= ' '
        && (text[at] == ' ' || text[at] == '\n' || text[at] == '\r' || text[at] == '\t')) {
      at++;
    }
    return at;
  }

  /** Where the value that starts here ends. It may open so many levels of brackets. */
  public static int skipValue(byte[] text, int at, int depth) {
    return switch (text[at]) {
      case '"' -> skipString(text, at);
      case '{', '[' -> skipBrackets(text, at, depth);
      case 'n' -> skipWord(text, at, NULL);
      case 't' -> skipWord(text, at, TRUE);
      case 'f' -> skipWord(text, at + 1, ALSE);
      default -> skipNumber(text, at);
    };
  }

  private static int skipWord(byte[] text, int at, int word) {
    if (Bytes.readInt(text, at) != word) {
      throw malformed(text, at);
    }
    return at + Integer.BYTES;
  }

  private static int skipString(byte[] text, int quote) {
    int at = special(text, quote + 1);
    while (text[at] != '"') {
      at = special(text, skipEscape(text, at));
    }
    return at + 1;
  }

  /** The next quote, backslash or control character. */
  public static int special(byte[] text, int from) {
    for (int at = from; ; at += Long.BYTES) {
      long word = Bytes.readLong(text, at);
      long marks =
          (((word ^ QUOTES) - ONES) | ((word ^ BACKSLASHES) - ONES) | (word - SPACES))
              & ~word
              & Bytes.HIGH_BITS;
      if (marks != 0) {
        return at + (Long.numberOfTrailingZeros(marks) >>> 3);
      }
    }
  }

  private static int skipEscape(byte[] text, int at) {
    if (text[at] == '\\' && ESCAPES.indexOf(text[at + 1]) >= 0) {
      return at + 2;
    } else if (text[at] != '\\' || text[at + 1] != 'u' || codeUnit(text, at) < 0) {
      throw malformed(text, at);
    }
    return at + 6;
  }

  /** The four hexadecimal digits of the escape that starts here, or a negative number. */
  private static int codeUnit(byte[] text, int escape) {
    int unit = 0;
    for (int at = escape + 2; at < escape + 6; at++) {
      unit = unit << 4 | Character.digit(text[at], 16);
    }
    return unit;
  }

  public static int skipNumber(byte[] text, int from) {
    int at = text[from] == '-' ? from + 1 : from;
    at = text[at] == '0' ? at + 1 : skipDigits(text, at);
    if (text[at] == '.') {
      at = skipDigits(text, at + 1);
    }
    if ((text[at] | 0x20) == 'e') {
      at = skipDigits(text, text[at + 1] == '-' || text[at + 1] == '+' ? at + 2 : at + 1);
    }
    return at;
  }

  private static int skipDigits(byte[] text, int from) {
    int at = from;
    int count;
    do {
      // Exact up to the first byte that is no digit, which is all that counts.
      long word = Bytes.readLong(text, at) ^ ZEROS;
      count = Long.numberOfTrailingZeros((word | (word + PAST_NINE)) & Bytes.HIGH_BITS) >>> 3;
      at += count;
    } while (count == Long.BYTES);
    if (at == from) {
      throw malformed(text, at);
    }
    return at;
  }

  private static int skipBrackets(byte[] text, int open, int depth) {
    if (depth <= 0) {
      throw JsonLimits.tooDeep();
    }
    int close = text[open] + 2;
    int at = skipSpace(text, open + 1);
    while (text[at] != close) {
      if (close == '}') {
        at = skipColon(text, skipName(text, at));
      }
      at = skipComma(text, skipValue(text, at, depth - 1), close);
    }
    return at + 1;
  }

  static int skipName(byte[] text, int at) {
    if (text[at] != '"') {
      throw malformed(text, at);
    }
    return skipString(text, at);
  }

  public static int skipColon(byte[] text, int from) {
    int at = skipSpace(text, from);
    if (text[at] != ':') {
      throw malformed(text, at);
    }
    return skipSpace(text, at + 1);
  }

  /** From the end of a value to the next one, or to the closing bracket. */
  public static int skipComma(byte[] text, int from, int close) {
    int at = skipSpace(text, from);
    if (text[at] == close) {
      return at;
    }
    int next = text[at] == ',' ? skipSpace(text, at + 1) : at;
    if (next == at || text[next] == close) {
      throw malformed(text, next);
    }
    return next;
  }

  /** Whether the text is exactly one value. One that is nested very deep counts as such. */
  static boolean isValue(Buffer text) {
    byte[] bytes = text.array();
    bytes[text.size()] = 0;
    try {
      return "\"{[-0123456789tfn".indexOf(bytes[0]) >= 0
          && skipValue(bytes, 0, DEEPEST_TRIED) == text.size();
    } catch (SluiceException e) {
      return e.code() != ErrorCode.BAD_ROW;
    }
  }

  /** Passes each element of a checked array to the test, until one fails it. */
  public static boolean allElements(byte[] text, int open, RangeTest test) {
    for (int at = skipSpace(text, open + 1); text[at] != ']'; ) {
      int end = skipValue(text, at, Integer.MAX_VALUE);
      if (!test.test(at, end)) {
        return false;
      }
      at = skipComma(text, end, ']');
    }
    return true;
  }

  /** A question about a value in the text. */
  public interface RangeTest {
    boolean test(int from, int to);
  }

  /** Adds a checked string, given with its quotes, as a cell. */
  public static void addString(byte[] text, int from, int to, Buffer row) {
    if (special(text, from + 1) == to - 1) {
      Cells.addBytes(row, text, from + 1, to - from - 2);
    } else {
      int cell = Cells.open(row);
      unescape(text, from, to, row);
      Cells.close(row, cell);
    }
  }

  /** The content of a checked string, given with its quotes. */
  public static String string(byte[] text, int from, int to) {
    Buffer plain = unescape(text, from, to);
    return new String(plain.array(), 0, plain.size(), UTF_8);
  }

  /** Whether a checked string is one that writers put where a number is not finite. */
  public static boolean isNotFinite(byte[] text, int from, int to) {
    byte first = text[from + 1];
    return to - from < 12
        && (first == 'N' || first == 'I' || first == '-')
        && NOT_FINITE.contains(string(text, from, to));
  }

  static boolean hasEscapes(byte[] text, int from, int to) {
    return special(text, from + 1) != to - 1;
  }

  static Buffer unescape(byte[] text, int from, int to) {
    Buffer plain = new Buffer(to - from);
    unescape(text, from, to, plain);
    return plain;
  }

  private static void unescape(byte[] text, int from, int to, Buffer plain) {
    int at = from + 1;
    while (true) {
      int next = special(text, at);
      plain.add(text, at, next - at);
      if (next == to - 1) {
        return;
      } else if (text[next + 1] == 'u') {
        at = addCodePoint(text, next, plain);
      } else {
        plain.add(ESCAPED.charAt(ESCAPES.indexOf(text[next + 1])));
        at = next + 2;
      }
    }
  }

  private static int addCodePoint(byte[] text, int escape, Buffer plain) {
    char first = (char) codeUnit(text, escape);
    int codePoint = first;
    if (Character.isSurrogate(first)) {
      char second =
          text[escape + 6] == '\\' && text[escape + 7] == 'u'
              ? (char) codeUnit(text, escape + 6)
              : ' ';
      if (!Character.isSurrogatePair(first, second)) {
        throw bad("a string holds half of a surrogate pair, which UTF-8 cannot store. Mend it");
      }
      codePoint = Character.toCodePoint(first, second);
    }
    byte[] encoded = Character.toString(codePoint).getBytes(UTF_8);
    plain.add(encoded, 0, encoded.length);
    return escape + 6 * Character.charCount(codePoint);
  }

  /** A value as it is written, for a message. */
  public static String show(byte[] text, int from, int to) {
    return ValueText.quote(written(text, from, to, MOST_SHOWN));
  }

  /** The start of a value as it is written, without the quotes of a string. */
  public static String written(byte[] text, int from, int to, int mostBytes) {
    int quotes = text[from] == '"' ? 1 : 0;
    return new String(text, from + quotes, Math.min(to - from - 2 * quotes, mostBytes), UTF_8);
  }

  static SluiceException malformed(byte[] text, int at) {
    if (Set.of("NaN", "Inf").contains(new String(text, at, 3, UTF_8))) {
      return bad("JSON has no NaN or Infinity, as at byte %d. Put it in quotes".formatted(at + 1));
    }
    return bad(
        text[at] == 0
            ? "the JSON ends too soon, or holds a NUL byte. Each value must be whole, and on one"
                + " line in a file"
            : "this is not JSON, from byte %d on. Mend it".formatted(at + 1));
  }

  public static SluiceException bad(String clause) {
    return new SluiceException(ErrorCode.BAD_ROW, clause);
  }
}
