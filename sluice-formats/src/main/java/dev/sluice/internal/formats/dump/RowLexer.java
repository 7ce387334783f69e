package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.formats.definition.Literal;
import dev.sluice.internal.formats.definition.SqlDialect;
import java.io.IOException;
import java.util.Locale;

/** Takes one row of an INSERT or a COPY apart. Only its brackets and quotes must be in order. */
final class RowLexer {
  private static final int LONGEST_PREFIX = 24;

  private final ScriptBytes in;
  private final ScriptLexer lexer;
  private final SqlDialect dialect;
  private boolean backslashes;
  private boolean copying;
  private PlainRow.Backslash backslash = PlainRow.Backslash.OTHER;

  /** Takes the values of a row. */
  interface Values extends ScriptBytes.Sink {
    Values NOWHERE =
        new Values() {
          @Override
          public void add(byte[] bytes, int from, int length) {}

          @Override
          public void begin() {}

          @Override
          public void end(Literal kind, int base) {}
        };

    void begin() throws IOException;

    /** Where the base is not zero, the bytes that were added are digits in it. */
    void end(Literal kind, int base);

    /** In the value so far, puts the byte in the place of each mark. */
    default void replace(byte[] mark, int meaning) {}
  }

  RowLexer(ScriptBytes in, ScriptLexer lexer, SqlDialect dialect) {
    this.in = in;
    this.lexer = lexer;
    this.dialect = dialect;
  }

  /** The rows that follow are those of an INSERT. */
  void expectInsert(boolean withEscapes) {
    copying = false;
    backslashes = withEscapes;
    backslash =
        !withEscapes
            ? PlainRow.Backslash.TEXT
            : dialect == SqlDialect.MYSQL
                ? PlainRow.Backslash.MYSQL_ESCAPE
                : PlainRow.Backslash.OTHER;
  }

  void expectCopy() {
    copying = true;
  }

  boolean isCopying() {
    return copying;
  }

  /** Takes the row if it is a {@link PlainRow} that leaves the buffer within this size. */
  boolean readPlain(Buffer out, int most) {
    return !copying && in.takePlainRow(backslash, out, most);
  }

  void read(Values out) throws IOException {
    if (copying) {
      readLine(out);
    } else {
      readBrackets(out);
    }
  }

  /** Reads a line of COPY, and its line break. */
  private void readLine(Values out) throws IOException {
    do {
      out.begin();
      boolean isNull = in.sees("\\N") && endsField(2) && in.take("\\N");
      for (in.passField(out); !endsField(0); in.passField(out)) {
        if (in.take("\\")) {
          in.passPostgresEscape(out);
        } else {
          in.pass(out);
        }
      }
      out.end(isNull ? Literal.NULL : Literal.STRING, 0);
      in.take("\r");
    } while (in.next() == '\t');
  }

  private boolean endsField(int ahead) throws IOException {
    int next = in.peek(ahead);
    return next == '\t'
        || next == '\n'
        || next == ScriptBytes.END
        || (next == '\r' && in.peek(ahead + 1) == '\n');
  }

  private void readBrackets(Values out) throws IOException {
    long line = in.line();
    in.next();
    if (lexer.skipSpace() == ')') {
      in.next();
      return;
    }
    do {
      out.begin();
      value(out, line);
    } while (in.next() == ',');
  }

  /** Stops at a comma or the closing bracket. */
  private void value(Values out, long line) throws IOException {
    int first = lexer.skipSpace();
    int second = in.peek(1);
    Literal kind;
    int base = 0;
    if (isQuote(first)) {
      lexer.string(backslashes, out);
      kind = Literal.STRING;
    } else if (lexer.takeEscapePrefix() || takeBitsPrefix()) {
      lexer.string(true, out);
      kind = Literal.STRING;
    } else if (lexer.dollarString(out)) {
      kind = Literal.STRING;
    } else if ((second == '\'' && ((first | 0x20) == 'x' || (first | 0x20) == 'b'))
        || (first == '0' && (second == 'x' || second == 'b'))) {
      base = digits(out);
      kind = Literal.DIGITS;
    } else if ((first >= '0' && first <= '9') || first == '-' || first == '+' || first == '.') {
      kind = number(out);
    } else {
      String word = word();
      if (word.equals("_BINARY") && lexer.skipSpace() == '0' && in.peek(1) == 'x') {
        base = digits(out);
        kind = Literal.DIGITS;
      } else {
        kind = named(word, out);
      }
    }
    if (dialect == SqlDialect.POSTGRES && (kind == Literal.STRING || kind == Literal.NULL)) {
      skipCast();
    }
    int next = lexer.skipSpace();
    if (next == ',' || next == ')') {
      out.end(kind, base);
    } else {
      expression(out, 0, line);
      out.end(Literal.EXPRESSION, 0);
    }
  }

  private boolean isQuote(int next) {
    return next == '\'' || (next == '"' && dialect != SqlDialect.POSTGRES);
  }

  /** PostgreSQL's strings of bits are kept as their digits. */
  private boolean takeBitsPrefix() throws IOException {
    return dialect == SqlDialect.POSTGRES && in.peek(1) == '\'' && (in.take("B") || in.take("b"));
  }

  /** Passes over a cast such as ::jsonb. One with a length is left, since it may cut the value. */
  private void skipCast() throws IOException {
    if (lexer.skipSpace() == ':' && in.take("::")) {
      boolean more = true;
      while (more) {
        more = lexer.name().length > 0 || in.take(".") || in.take("[]");
      }
    }
  }

  private int digits(Values out) throws IOException {
    int first = in.next();
    if (first != '0') {
      lexer.string(false, out);
      return (first | 0x20) == 'x' ? 16 : 2;
    }
    int base = in.next() == 'x' ? 16 : 2;
    in.passWord(out);
    return base;
  }

  private Literal number(Values out) throws IOException {
    boolean signMayFollow = true;
    boolean hasDigit = false;
    for (int next = in.peek(); ; next = in.peek()) {
      boolean digit = next >= '0' && next <= '9';
      boolean exponent = hasDigit && (next | 0x20) == 'e';
      if (!digit && !exponent && next != '.' && !(signMayFollow && (next == '-' || next == '+'))) {
        return hasDigit ? Literal.NUMBER : Literal.EXPRESSION;
      }
      in.pass(out);
      signMayFollow = exponent;
      hasDigit |= digit;
    }
  }

  private String word() throws IOException {
    if (in.sees("NULL") && !ScriptBytes.isInWord(in.peek(4)) && in.take("NULL")) {
      return "NULL";
    }
    StringBuilder word = new StringBuilder();
    while (ScriptBytes.isInWord(in.peek()) && word.length() < LONGEST_PREFIX) {
      word.append((char) in.next());
    }
    return word.toString().toUpperCase(Locale.ROOT);
  }

  private Literal named(String word, Values out) throws IOException {
    switch (word) {
      case "NULL" -> {
        return Literal.NULL;
      }
      case "DEFAULT" -> {
        return Literal.DEFAULT;
      }
      case "TRUE", "FALSE" -> {
        lexer.add(word.equals("TRUE") ? '1' : '0', out);
        return dialect == SqlDialect.MYSQL || dialect == SqlDialect.SQLITE
            ? Literal.NUMBER
            : Literal.BOOLEAN;
      }
      case "REPLACE", "UNISTR" -> {
        if (dialect == SqlDialect.SQLITE && in.take("(")) {
          return word.equals("REPLACE") ? replaced(out) : withCodePoints(out);
        }
      }
      case "N", "_UTF8", "_UTF8MB3", "_UTF8MB4", "_BINARY", "DATE", "TIME", "TIMESTAMP" -> {
        if (isQuote(lexer.skipSpace())) {
          lexer.string(backslashes, out);
          return word.equals("_BINARY")
              ? Literal.BYTES
              : word.startsWith("_") ? Literal.UNICODE : Literal.STRING;
        }
      }
      case "CONVERT" -> {
        if (in.take("(")) {
          return converted(out);
        }
      }
      default -> {}
    }
    out.add(word.getBytes(ISO_8859_1), 0, word.length());
    return Literal.EXPRESSION;
  }

  /** As mydumper writes JSON. */
  private Literal converted(Values out) throws IOException {
    long line = in.line();
    if (isQuote(lexer.skipSpace())) {
      lexer.string(backslashes, out);
      if (lexer.word().equals("USING")
          && lexer.word().startsWith("UTF8")
          && lexer.skipSpace() == ')') {
        in.next();
        return Literal.UNICODE;
      }
    }
    expression(out, 1, line);
    return Literal.EXPRESSION;
  }

  /**
   * As SQLite before 3.50 writes line breaks: replace('a\nb','\n',char(10)), perhaps twice over.
   */
  private Literal replaced(Values out) throws IOException {
    long line = in.line();
    int open = in.take("replace(") ? 2 : 1;
    if (in.peek() == '\'') {
      lexer.string(false, out);
      while (in.sees(",'") && in.take(",")) {
        byte[] mark = lexer.name();
        int meaning = in.take(",char(10))") ? '\n' : in.take(",char(13))") ? '\r' : 0;
        if (mark.length == 0 || meaning == 0) {
          break;
        }
        out.replace(mark, meaning);
        if (--open == 0) {
          return Literal.STRING;
        }
      }
    }
    expression(out, open, line);
    return Literal.EXPRESSION;
  }

  /**
   * As later releases of SQLite write control characters: with unistr, and four digits for each.
   */
  private Literal withCodePoints(Values out) throws IOException {
    long line = in.line();
    if (in.peek() == '\'') {
      lexer.string(true, out);
      if (in.take(")")) {
        return Literal.STRING;
      }
    }
    expression(out, 1, line);
    return Literal.EXPRESSION;
  }

  private void expression(Values out, int openBrackets, long line) throws IOException {
    long depth = openBrackets;
    for (int next = lexer.skipSpace();
        depth > 0 || (next != ',' && next != ')');
        next = lexer.skipSpace()) {
      if (next == ScriptBytes.END) {
        throw in.cutShort(line, "a row");
      } else if (next == ';') {
        throw in.refusal(line, "a row has no closing bracket. Mend it, or the quotes in it");
      }
      depth += next == '(' ? 1 : next == ')' ? -1 : 0;
      lexer.passPiece(backslashes, out);
    }
  }
}
