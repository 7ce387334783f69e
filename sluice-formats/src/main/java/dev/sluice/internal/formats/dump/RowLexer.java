package dev.sluice.internal.formats.dump;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.internal.formats.definition.Literal;
import java.io.IOException;
import java.util.Locale;
import java.util.function.BooleanSupplier;

/** Takes one row of an INSERT apart. Only its brackets and quotes must be in order. */
final class RowLexer {
  private static final int LONGEST_PREFIX = 24;

  private final ScriptBytes in;
  private final ScriptLexer lexer;
  private final BooleanSupplier escapes;
  private boolean backslashes;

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
  }

  RowLexer(ScriptBytes in, ScriptLexer lexer, BooleanSupplier escapes) {
    this.in = in;
    this.lexer = lexer;
    this.escapes = escapes;
  }

  /** Reads from the opening bracket to the closing one. */
  void read(Values out) throws IOException {
    backslashes = escapes.getAsBoolean();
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
    int next = lexer.skipSpace();
    if (next == ',' || next == ')') {
      out.end(kind, base);
    } else {
      expression(out, 0, line);
      out.end(Literal.EXPRESSION, 0);
    }
  }

  private static boolean isQuote(int next) {
    return next == '\'' || next == '"';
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
        return Literal.NUMBER;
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
