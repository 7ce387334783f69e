package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.definition.SqlDialect;
import dev.sluice.internal.mysql.Backslashes;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Locale;

/** Reads the comments, names, strings and whole statements of a script, as bytes. */
final class ScriptLexer {
  private static final int LONGEST_NAME = 1024;
  private static final byte[] NO_STRING = {' ', '\'', '\'', ' '};

  /** Of a longer statement only the start is kept. */
  static final int LONGEST_STATEMENT = 4 << 20;

  private final ScriptBytes in;
  private final SqlDialect dialect;
  private final boolean standard;
  private final byte[] single = new byte[1];
  private boolean inRunComment;
  private int dumpsBegun;
  private int dumpsOpen;

  ScriptLexer(ScriptBytes in, SqlDialect dialect) {
    this.in = in;
    this.dialect = dialect;
    this.standard = dialect.isStandard();
  }

  /** Whether the comment that opens a tool's dump has been seen, and not the one that closes it. */
  boolean awaitsClosingComment() {
    return dumpsOpen > 0;
  }

  /** How many comments have said that a tool's dump begins. */
  int dumpsBegun() {
    return dumpsBegun;
  }

  /** Moves past spaces and comments, and returns the next byte, unread. */
  int skipSpace() throws IOException {
    while (true) {
      int next = in.peek();
      if (next >= 0 && next <= ' ') {
        in.next();
      } else if (next == '#'
          ? !standard
          : next == '-' && in.peek(1) == '-' && (standard || in.peek(2) <= ' ')) {
        followHeading();
        skipLine();
      } else if (next == '/' && in.peek(1) == '*') {
        skipComment();
      } else if (next == '*' && inRunComment && in.take("*/")) {
        inRunComment = false;
      } else {
        return next;
      }
    }
  }

  private void followHeading() throws IOException {
    boolean postgres =
        in.take("-- PostgreSQL database cluster dump") || in.take("-- PostgreSQL database dump");
    if (in.sees(postgres ? " complete" : "-- Dump completed")) {
      dumpsOpen = Math.max(0, dumpsOpen - 1);
    } else if (postgres || in.sees("-- MySQL dump ") || in.sees("-- MariaDB dump ")) {
      dumpsOpen++;
      dumpsBegun++;
    } else if (in.sees("-- phpMyAdmin SQL Dump")) {
      dumpsBegun++;
    }
  }

  /** Stops before the line feed. */
  void skipLine() throws IOException {
    in.passUntil('\n', '\n', ScriptBytes.Sink.NOWHERE);
  }

  /** MySQL runs what a comment with an exclamation mark holds, unless no version is that high. */
  private void skipComment() throws IOException {
    if (!standard
        && !in.sees("/*!999999")
        && !in.sees("/*M!999999")
        && (in.take("/*!") || in.take("/*M!"))) {
      inRunComment = true;
      while (in.peek() >= '0' && in.peek() <= '9') {
        in.next();
      }
      return;
    }
    long line = in.line();
    in.take("/*");
    for (long depth = 1; depth > 0; ) {
      if (in.take("*/")) {
        depth--;
      } else if (dialect == SqlDialect.POSTGRES && in.take("/*")) {
        depth++;
      } else if (in.next() == ScriptBytes.END) {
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
    Buffer name = new Buffer(0);
    if (first == '`' || first == '"' || (dialect == SqlDialect.SQLITE && isQuote(first))) {
      string(false, limited(name));
    } else {
      in.passWord(folded(limited(name)));
    }
    return name.toByteArray();
  }

  private boolean isQuote(int next) {
    return next == '\''
        || next == '"'
        || next == '`'
        || (next == '[' && dialect == SqlDialect.SQLITE);
  }

  /** PostgreSQL puts words in lower case, unless they are quoted. */
  private ScriptBytes.Sink folded(ScriptBytes.Sink out) {
    return dialect != SqlDialect.POSTGRES
        ? out
        : (bytes, from, length) -> {
          for (int at = from; at < from + length; at++) {
            add(bytes[at] >= 'A' && bytes[at] <= 'Z' ? bytes[at] | 0x20 : bytes[at], out);
          }
        };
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
            in.line(),
            "a name is longer than any that a server allows. Check that the file is SQL");
      }
      name.add(bytes, from, length);
    };
  }

  /** Takes the quoted text that comes next, and passes on what it stands for. */
  void string(boolean backslashes, ScriptBytes.Sink out) throws IOException {
    long line = in.line();
    int opening = in.next();
    int quote = opening == '[' ? ']' : opening;
    while (true) {
      in.passUntil(quote, backslashes ? '\\' : quote, out);
      int mark = in.next();
      if (mark == ScriptBytes.END) {
        throw in.cutShort(line, "quotes that open here");
      } else if (mark != quote) {
        escape(out);
      } else if (in.peek() == quote) {
        in.pass(out);
      } else {
        return;
      }
    }
  }

  /** Reads from after the backslash. */
  private void escape(ScriptBytes.Sink out) throws IOException {
    int next = in.peek();
    if (standard && (next == 'u' || next == 'U')) {
      codePoint(in.next() == 'u' ? 4 : 8, out);
    } else if (dialect == SqlDialect.SQLITE && next != '\\') {
      codePoint(in.take("+") ? 6 : 4, out);
    } else if (standard) {
      in.passPostgresEscape(out);
    } else if (next == '%' || next == '_') {
      add('\\', out);
      in.pass(out);
    } else if (dialect == SqlDialect.UNSTATED) {
      throw in.refusal(
          in.line(),
          "a string has a backslash, and nothing shows whose SQL this is. Say --dialect mysql if"
              + " backslashes escape, or --dialect postgres if they are text, as in most other"
              + " databases");
    } else {
      add(Backslashes.meaning(in.next()), out);
    }
  }

  /** Passes on, in UTF-8, the character that so many hexadecimal digits name. */
  void codePoint(int digits, ScriptBytes.Sink out) throws IOException {
    long number = 0;
    int taken = 0;
    for (; taken < digits && HexFormat.isHexDigit(in.peek()); taken++) {
      number = number << 4 | HexFormat.fromHexDigit(in.next());
    }
    if (taken < digits
        || number > Character.MAX_CODE_POINT
        || Character.getType((int) number) == Character.SURROGATE) {
      throw in.refusal(in.line(), "an escape names no whole character. Write the character itself");
    }
    byte[] encoded = Character.toString((int) number).getBytes(UTF_8);
    out.add(encoded, 0, encoded.length);
  }

  /** Whether a string of PostgreSQL with escapes comes next. If so, its E is taken. */
  boolean takeEscapePrefix() throws IOException {
    return dialect == SqlDialect.POSTGRES && in.peek(1) == '\'' && (in.take("E") || in.take("e"));
  }

  /** Takes a string of PostgreSQL between marks such as $body$, if one comes next. */
  boolean dollarString(ScriptBytes.Sink out) throws IOException {
    if (dialect != SqlDialect.POSTGRES || in.peek() != '$') {
      return false;
    }
    StringBuilder tag = new StringBuilder("$");
    for (int next = in.peek(1); next != '$'; next = in.peek(tag.length())) {
      if (!ScriptBytes.isInWord(next) || tag.length() == LONGEST_NAME) {
        return false;
      }
      tag.append((char) next);
    }
    String mark = tag.append('$').toString();
    long line = in.line();
    in.take(mark);
    for (in.passUntil('$', '$', out); !in.take(mark); in.passUntil('$', '$', out)) {
      if (in.peek() == ScriptBytes.END) {
        throw in.cutShort(line, "quotes that open here");
      }
      in.pass(out);
    }
    return true;
  }

  void add(int next, ScriptBytes.Sink out) throws IOException {
    single[0] = (byte) next;
    out.add(single, 0, 1);
  }

  /**
   * Passes on the next piece of a statement as {@link Tokens} will read it: a byte, a word or a
   * string. What stands between dollar marks is left out.
   */
  void passPiece(boolean backslashes, ScriptBytes.Sink out) throws IOException {
    boolean prefixed = takeEscapePrefix();
    int first = in.peek();
    if (isQuote(first)) {
      boolean isName = first != '\'' && (standard || first == '`');
      passString(isName ? '`' : first, !isName && (backslashes || prefixed), out);
    } else if (dollarString(ScriptBytes.Sink.NOWHERE)) {
      out.add(NO_STRING, 0, NO_STRING.length);
    } else if (standard && ScriptBytes.isInWord(first)) {
      in.passWord(folded(out));
    } else if (in.take("#")) {
      // An operator here, which Tokens would take for a comment.
      add('^', out);
    } else {
      in.pass(out);
    }
  }

  private void passString(int quote, boolean backslashes, ScriptBytes.Sink out) throws IOException {
    add(quote, out);
    string(
        backslashes,
        (bytes, from, length) -> {
          for (int at = from; at < from + length; at++) {
            out.add(bytes, at, 1);
            if (bytes[at] == quote || (bytes[at] == '\\' && quote != '`')) {
              out.add(bytes, at, 1);
            }
          }
        });
    add(quote, out);
  }

  /** Takes statements up to and with the one that is END. */
  void skipBody(boolean backslashes) throws IOException {
    long line = in.line();
    boolean ended = false;
    while (!ended) {
      if (skipSpace() == ScriptBytes.END) {
        throw in.cutShort(line, "the trigger or function that begins here");
      }
      ended = word().equals("END");
      rest(";", backslashes);
    }
  }

  /** Takes the rest of a statement and its delimiter, and returns it without comments. */
  byte[] rest(String delimiter, boolean backslashes) throws IOException {
    long line = in.line();
    Buffer text = new Buffer(0);
    ScriptBytes.Sink kept =
        (bytes, from, length) ->
            text.add(bytes, from, Math.min(length, LONGEST_STATEMENT - text.size()));
    // A rule of PostgreSQL may have several statements within brackets.
    long depth = 0;
    while (true) {
      long before = in.offset();
      int next = skipSpace();
      if (next == ScriptBytes.END && depth > 0) {
        throw in.cutShort(line, "brackets that open here");
      } else if (next == ScriptBytes.END || (depth <= 0 && in.take(delimiter))) {
        return text.toByteArray();
      } else if (in.offset() > before) {
        add(' ', kept);
      }
      depth += !standard ? 0 : next == '(' ? 1 : next == ')' ? -1 : 0;
      passPiece(backslashes, kept);
    }
  }
}
