package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.mysql.Backslashes;

/**
 * The fast way through a row of an INSERT, for the rows that dumps mostly have: numbers, strings
 * and NULL on one line. Any other row is left to {@link RowLexer}, which reads these alike.
 */
final class PlainRow {
  private static final int NOT_PLAIN = -1;
  private static final long QUOTES = Bytes.repeat('\'');
  private static final long BACKSLASHES = Bytes.repeat('\\');
  private static final long LINE_FEEDS = Bytes.repeat('\n');
  private static final long POINTS = Bytes.repeat('.');
  private static final long ZEROS = Bytes.repeat('0');
  private static final long PAST_NINE = Bytes.repeat(0x80 - 10);
  private static final long ZERO_DATE = Bytes.readLong("0000-00-".getBytes(ISO_8859_1), 0);
  private static final int NULL = Bytes.readInt("NULL".getBytes(ISO_8859_1), 0);

  /** What a backslash in a string is. */
  enum Backslash {
    TEXT,
    MYSQL_ESCAPE,
    OTHER
  }

  private PlainRow() {}

  /**
   * Adds the row's values as a {@link Tuple}, and returns where the row ends. If the row is not
   * plain, or is not all there, it adds nothing and returns a negative number. A row with a zero
   * date is not plain, so that the index sees it.
   *
   * @param text padded, with a line feed after its last byte
   * @param from where the opening bracket is
   * @param most the size that the buffer may reach, for which it has room
   */
  static int copy(byte[] text, int from, Backslash backslash, Buffer out, int most) {
    byte[] target = out.array();
    int to = out.size();
    int at = from;
    do {
      at += text[at + 1] == ' ' ? 2 : 1;
      int head = to;
      to += Tuple.HEAD;
      Literal kind;
      if (text[at] == '\'') {
        kind = Literal.STRING;
        if (Bytes.readLong(text, ++at) == ZERO_DATE) {
          return NOT_PLAIN;
        }
        while (true) {
          if (to > most - Long.BYTES) {
            return NOT_PLAIN;
          }
          long word = Bytes.readLong(text, at);
          Bytes.writeLong(target, to, word);
          long marks =
              Bytes.matches(word, QUOTES)
                  | Bytes.matches(word, BACKSLASHES)
                  | Bytes.matches(word, LINE_FEEDS);
          int length = Long.numberOfTrailingZeros(marks) >>> 3;
          at += length;
          to += length;
          if (marks == 0) {
            continue;
          }
          byte mark = text[at++];
          if (mark == '\'' && text[at] != '\'') {
            break;
          } else if (mark == '\'') {
            at++;
          } else if (mark == '\n' || backslash == Backslash.OTHER) {
            return NOT_PLAIN;
          } else if (backslash == Backslash.MYSQL_ESCAPE) {
            byte escaped = text[at++];
            if (escaped == '%' || escaped == '_' || escaped == '\n') {
              return NOT_PLAIN;
            }
            target[to] = (byte) Backslashes.meaning(escaped);
          }
          to++;
        }
      } else if (isDigit(text[at]) || (text[at] == '-' && isDigit(text[at + 1]))) {
        kind = Literal.NUMBER;
        // The first byte is known to belong, and may be the sign.
        for (long known = 0x80, others = 0; others == 0; known = 0) {
          if (to > most - Long.BYTES) {
            return NOT_PLAIN;
          }
          long word = Bytes.readLong(text, at);
          Bytes.writeLong(target, to, word);
          others = notDigits(word) & ~Bytes.matches(word, POINTS) & ~known;
          int length = Long.numberOfTrailingZeros(others) >>> 3;
          at += length;
          to += length;
        }
      } else if (Bytes.readInt(text, at) == NULL && to <= most) {
        kind = Literal.NULL;
        at += Integer.BYTES;
      } else {
        return NOT_PLAIN;
      }
      Tuple.writeHead(target, head, to, kind);
    } while (text[at] == ',');
    if (text[at] != ')') {
      return NOT_PLAIN;
    }
    out.resize(to);
    return at + 1;
  }

  private static boolean isDigit(byte next) {
    return next >= '0' && next <= '9';
  }

  /**
   * Sets the top bit of each byte that is no digit. It is exact up to the first that is no ASCII.
   */
  private static long notDigits(long word) {
    return (((word ^ ZEROS) + PAST_NINE) | word) & Bytes.HIGH_BITS;
  }
}
