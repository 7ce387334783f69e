package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.text.Backslashes;
import java.io.IOException;
import java.util.Locale;

/** Reads the comments, names, strings and whole statements of a script, as bytes. */
final class ScriptLexer {
  private static final int LONGEST_NAME = 1024;

  /** Of a longer statement only the start is kept. */
  static final int LONGEST_STATEMENT = 4 << 20;

  private final ScriptBytes in;
  private final byte[] single = new byte[1];
  private boolean inRunComment;
  private boolean awaitsClosingComment;

  ScriptLexer(ScriptBytes in) {
    this.in = in;
  }

  /** Whether mysqldump's opening comment has been seen, and not its closing one. */
  boolean awaitsClosingComment() {
    return awaitsClosingComment;
  }

  /** Moves past spaces and comments, and returns the next byte, unread. */
  int skipSpace() throws IOException {
    while (true) {
      int next = in.peek();
      if (next >= 0 && next <= ' ') {
        in.next();
      } else if (next == '#' || (next == '-' && in.peek(1) == '-' && in.peek(2) <= ' ')) {
        awaitsClosingComment =
            (awaitsClosingComment || in.sees("-- MySQL dump ") || in.sees("-- MariaDB dump "))
                && !in.sees("-- Dump completed");
        in.passUntil('\n', '\n', ScriptBytes.Sink.NOWHERE);
      } else if (next == '/' && in.peek(1) == '*') {
        skipComment();
      } else if (next == '*' && inRunComment && in.take("*/")) {
        inRunComment = false;
      } else {
        return next;
      }
    }
  }

  /**
   * The server runs what a comment with an exclamation mark holds, unless no version is that high.
   */
  private void skipComment() throws IOException {
    if (!in.sees("/*!999999") && !in.sees("/*M!999999") && (in.take("/*!") || in.take("/*M!"))) {
      inRunComment = true;
      while (in.peek() >= '0' && in.peek() <= '9') {
        in.next();
      }
      return;
    }
    long line = in.line();
    in.take("/*");
    while (!in.take("*/")) {
      if (in.next() == ScriptBytes.END) {
        throw in.cutShort(line, "a comment");
      }
    }
  }

  /** Takes a keyword, in capitals. It is empty if none comes next. */
  String word() throws IOException {
    skipSpace();
    return new String(bare(), ISO_8859_1).toUpperCase(Locale.ROOT);
  }

  /** Takes a name, quoted or not. It is empty if none comes next. */
  byte[] name() throws IOException {
    int first = skipSpace();
    if (first != '`' && first != '"') {
      return bare();
    }
    Buffer name = new Buffer(0);
    string(false, limited(name));
    return name.toByteArray();
  }

  private byte[] bare() throws IOException {
    Buffer name = new Buffer(0);
    in.passWord(limited(name));
    return name.toByteArray();
  }

  private ScriptBytes.Sink limited(Buffer name) {
    return (bytes, from, length) -> {
      if (name.size() + length > LONGEST_NAME) {
        throw in.refusal(
            in.line(), "a name is longer than any that MySQL allows. Check that the file is SQL");
      }
      name.add(bytes, from, length);
    };
  }

  /** Takes the quoted text that comes next, and passes on what it stands for. */
  void string(boolean backslashes, ScriptBytes.Sink out) throws IOException {
    long line = in.line();
    int quote = in.next();
    while (true) {
      in.passUntil(quote, backslashes ? '\\' : quote, out);
      int mark = in.next();
      if (mark == ScriptBytes.END) {
        throw in.cutShort(line, "quotes that open here");
      } else if (mark == quote && in.peek() != quote) {
        return;
      }
      int escaped = in.next();
      if (mark != quote && (escaped == '%' || escaped == '_')) {
        add('\\', out);
      }
      add(Backslashes.meaning(escaped), out);
    }
  }

  void add(int next, ScriptBytes.Sink out) throws IOException {
    single[0] = (byte) next;
    out.add(single, 0, 1);
  }

  /**
   * Passes on the next piece of a statement: a byte, or a string as {@link Tokens} will read it.
   */
  void passPiece(boolean backslashes, ScriptBytes.Sink out) throws IOException {
    int quote = in.peek();
    if (quote != '\'' && quote != '"' && quote != '`') {
      in.pass(out);
      return;
    }
    byte[] mark = {(byte) quote};
    out.add(mark, 0, 1);
    string(
        backslashes && quote != '`',
        (bytes, from, length) -> {
          for (int at = from; at < from + length; at++) {
            out.add(bytes, at, 1);
            if (bytes[at] == quote || (bytes[at] == '\\' && quote != '`')) {
              out.add(bytes, at, 1);
            }
          }
        });
    out.add(mark, 0, 1);
  }

  /** Takes the rest of a statement and its delimiter, and returns it without comments. */
  byte[] rest(String delimiter, boolean backslashes) throws IOException {
    Buffer text = new Buffer(0);
    ScriptBytes.Sink kept =
        (bytes, from, length) ->
            text.add(bytes, from, Math.min(length, LONGEST_STATEMENT - text.size()));
    while (true) {
      long before = in.offset();
      if (skipSpace() == ScriptBytes.END || in.take(delimiter)) {
        return text.toByteArray();
      } else if (in.offset() > before) {
        add(' ', kept);
      }
      passPiece(backslashes, kept);
    }
  }
}
