package dev.sluice.internal.formats.dump;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.mysql.Backslashes;
import java.io.IOException;
import java.io.InputStream;

/** The bytes of a script, with a look ahead, and where in the file they are. */
final class ScriptBytes {
  static final int END = -1;
  private static final int BUFFER = 32 << 10;

  private final InputStream in;
  private final String name;
  private final byte[] buffer = new byte[BUFFER + Bytes.PADDING];
  private final Buffer escape = new Buffer(1);
  private int position;
  private int limit;
  private long bufferOffset;
  private long line;

  /** Takes runs of bytes. */
  interface Sink {
    Sink NOWHERE = (bytes, from, length) -> {};

    void add(byte[] bytes, int from, int length) throws IOException;
  }

  /** The stream is at this offset and line of the file. */
  ScriptBytes(InputStream in, String name, long offset, long line) {
    this.in = in;
    this.name = name;
    this.bufferOffset = offset;
    this.line = line;
    // A line feed always follows the bytes that have been read, and ends every search.
    buffer[0] = '\n';
  }

  long offset() {
    return bufferOffset + position;
  }

  long line() {
    return line;
  }

  int peek() throws IOException {
    return position < limit ? buffer[position] & 0xFF : peek(0);
  }

  int peek(int ahead) throws IOException {
    if (position + ahead >= limit) {
      Workers.checkInterrupt();
      System.arraycopy(buffer, position, buffer, 0, limit - position);
      bufferOffset += position;
      limit -= position;
      position = 0;
      limit += in.readNBytes(buffer, limit, BUFFER - limit);
      buffer[limit] = '\n';
    }
    return position + ahead < limit ? buffer[position + ahead] & 0xFF : END;
  }

  int next() throws IOException {
    int next = peek();
    position += next == END ? 0 : 1;
    line += next == '\n' ? 1 : 0;
    return next;
  }

  /** Whether this text, of one byte a character, comes next. */
  boolean sees(String text) throws IOException {
    for (int at = 0; at < text.length(); at++) {
      if (peek(at) != text.charAt(at)) {
        return false;
      }
    }
    return true;
  }

  /** The text holds no line break. */
  boolean take(String text) throws IOException {
    boolean seen = sees(text);
    position += seen ? text.length() : 0;
    return seen;
  }

  /** Passes on one byte, which must have been seen. */
  void pass(Sink out) throws IOException {
    out.add(buffer, position, 1);
    next();
  }

  /** Passes on the bytes before the next that is one of these two, or the end. */
  void passUntil(int one, int other, Sink out) throws IOException {
    while (peek() != END) {
      int at = position;
      for (; at < limit && buffer[at] != one && buffer[at] != other; at++) {
        line += buffer[at] == '\n' ? 1 : 0;
      }
      out.add(buffer, position, at - position);
      position = at;
      if (at < limit) {
        return;
      }
    }
  }

  /** Passes on the bytes of a name or a number, up to the next sign or space. */
  void passWord(Sink out) throws IOException {
    while (isInWord(peek())) {
      int at = position;
      while (at < limit && isInWord(buffer[at] & 0xFF)) {
        at++;
      }
      out.add(buffer, position, at - position);
      position = at;
    }
  }

  /** Passes on the bytes of a field of COPY, up to a tab, a line break or a backslash. */
  void passField(Sink out) throws IOException {
    do {
      int at = position;
      while (buffer[at] != '\\' && (buffer[at] > '\r' || !isFieldEnd(buffer[at]))) {
        at++;
      }
      out.add(buffer, position, at - position);
      position = at;
    } while (position == limit && peek() != END);
  }

  private static boolean isFieldEnd(byte next) {
    return next == '\t' || next == '\n' || next == '\r';
  }

  /** Passes on what an escape of PostgreSQL stands for, from after its backslash. */
  void passPostgresEscape(Sink out) throws IOException {
    peek(2);
    if (peek() != END) {
      line += peek() == '\n' ? 1 : 0;
      escape.clear();
      position = Backslashes.addPostgres(buffer, position, limit, escape);
      out.add(escape.array(), 0, 1);
    }
  }

  /** Takes the row that comes next as {@link PlainRow#copy} does, or else takes nothing. */
  boolean takePlainRow(PlainRow.Backslash backslash, Buffer out, int most) {
    int end = PlainRow.copy(buffer, position, backslash, out, most);
    position = Math.max(position, end);
    return end >= 0;
  }

  static boolean isInWord(int next) {
    return (next >= '0' && next <= '9')
        || ((next | 0x20) >= 'a' && (next | 0x20) <= 'z')
        || next == '_'
        || next == '$'
        || next > 127;
  }

  String place(long atLine) {
    return name + ", line " + atLine;
  }

  SluiceException refusal(long atLine, String problem) {
    return new SluiceException(ErrorCode.BAD_INPUT, place(atLine) + ": " + problem + ".");
  }

  SluiceException cutShort(long atLine, String what) {
    return refusal(
        atLine,
        "the file ends within " + what + ". Dump or copy it again, since it seems cut short");
  }
}
