package dev.sluice.internal.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import java.util.stream.Stream;

/** Numbers as people write them: with either decimal mark, and with marks between thousands. */
final class NumberText {
  static final int INVALID = -1;

  /** Flags for what a valid number has. */
  static final int DECIMAL_MARK = 1;

  /** It has marks between thousands, or no digit before its decimal mark. */
  static final int RESPELLED = 2;

  /** Its groups are apart by plain spaces, as those of a telephone number are too. */
  static final int SPACES = 4;

  /** It has what a list such as 1,2 has not: a sign, both marks, or a zero that leads a part. */
  static final int NO_LIST = 8;

  private static final int MINUS_SIGN = 0x9288E2;
  private static final int NARROW_SPACE = 0xAF80E2;
  private static final int CURLY_APOSTROPHE = 0x9980E2;
  private static final int NO_BREAK_SPACE = 0xA0C2;

  private NumberText() {}

  /**
   * Writes the number plainly, in place of the buffer's contents, and returns its flags. The array
   * is padded.
   */
  static int rewrite(byte[] text, int from, int to, char mark, Buffer out) {
    out.clear();
    int at = from;
    if (text[at] == '-' || text[at] == '+') {
      out.add(text[at++]);
    } else if ((Bytes.readInt(text, at) & 0xFFFFFF) == MINUS_SIGN) {
      out.add('-');
      at += 3;
    }
    int first = digits(text, at, to, out);
    boolean mayGroup = first <= 3 && text[at] != '0';
    at += first;
    int flags = 0;
    int separator = at < to ? separator(text, at, mark) : 0;
    int last = 3;
    while (at < to && separator != 0 && separator(text, at, mark) == separator) {
      at += separator > 0xFFFF ? 3 : separator > 0xFF ? 2 : 1;
      // India has 12,34,567.
      boolean wellFormed = mayGroup && (last == 3 || (last == 2 && separator == ',' && first < 3));
      last = wellFormed ? digits(text, at, to, out) : 0;
      flags |= RESPELLED | (separator == ' ' ? SPACES : 0) | (text[at] == '0' ? NO_LIST : 0);
      at += last;
    }
    if (first == 0 && at + 1 < to && text[at] == '.' && mark == '.') {
      out.add('0');
      flags = RESPELLED;
    } else if (first == 0 || last != 3) {
      return INVALID;
    }
    if (at < to && text[at] == mark) {
      out.add('.');
      int places = digits(text, at + 1, to, out);
      flags |= DECIMAL_MARK | (flags != 0 || (places > 1 && text[at + 1] == '0') ? NO_LIST : 0);
      at += places == 0 ? 0 : 1 + places;
    }
    if (at + 1 < to && (text[at] | 0x20) == 'e') {
      int sign = text[at + 1] == '-' || text[at + 1] == '+' ? 2 : 1;
      out.add(text, at, sign);
      int exponent = digits(text, at + sign, to, out);
      at += exponent == 0 ? 0 : sign + exponent;
    }
    return at != to ? INVALID : flags != 0 && out.array()[0] == '-' ? flags | NO_LIST : flags;
  }

  /** Whether the text is a number with either decimal mark. */
  static boolean isNumber(String written) {
    Buffer text = Buffer.of(written.getBytes(UTF_8));
    return text.size() > 0
        && Stream.of('.', ',')
            .anyMatch(
                mark -> rewrite(text.array(), 0, text.size(), mark, new Buffer(0)) != INVALID);
  }

  private static int digits(byte[] text, int from, int to, Buffer out) {
    int at = from;
    while (at < to && text[at] >= '0' && text[at] <= '9') {
      out.add(text[at++]);
    }
    return at - from;
  }

  /** The bytes of what stands between thousands here, or 0. */
  private static int separator(byte[] text, int at, char mark) {
    int word = Bytes.readInt(text, at);
    if (text[at] == ' ' || text[at] == '\'' || text[at] == (mark == '.' ? ',' : '.')) {
      return text[at];
    } else if ((word & 0xFFFF) == NO_BREAK_SPACE) {
      return NO_BREAK_SPACE;
    }
    return (word & 0xFFFFFF) == NARROW_SPACE || (word & 0xFFFFFF) == CURLY_APOSTROPHE
        ? word & 0xFFFFFF
        : 0;
  }
}
