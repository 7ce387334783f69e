package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cursor over the words, names, literals and signs of SQL text. */
final class Tokens {
  private static final Pattern BARE =
      Pattern.compile(
          "(-?\\d+(?:\\.\\d+)?(?![\\w$]))|([\\w$\\x{80}-\\x{10FFFF}]+)|.", Pattern.DOTALL);

  private enum Kind {
    WORD,
    QUOTED_NAME,
    LITERAL,
    SIGN
  }

  /** The start and the end are those of its text in the source, inside any quotes. */
  private record Token(Kind kind, String text, int start, int end) {}

  private final String source;
  private final List<Token> tokens = new ArrayList<>();
  private int next;

  Tokens(String source) {
    this.source = source;
    Matcher bare = BARE.matcher(source);
    int at = 0;
    while (at < source.length()) {
      char c = source.charAt(at);
      if (Character.isWhitespace(c)) {
        at++;
      } else if (c == '`' || c == '\'' || c == '"') {
        at = quoted(at + 1, c);
      } else if (bare.find(at)) {
        Kind kind = bare.group(2) != null ? Kind.WORD : Kind.SIGN;
        tokens.add(
            new Token(bare.group(1) != null ? Kind.LITERAL : kind, bare.group(), at, bare.end()));
        at = bare.end();
      }
    }
  }

  private int quoted(int start, char quote) {
    StringBuilder text = new StringBuilder();
    for (int at = start; at < source.length(); at++) {
      char c = source.charAt(at);
      boolean more = at + 1 < source.length();
      if (c == '\\' && quote != '`' && more) {
        text.append(escaped(source.charAt(++at)));
      } else if (c != quote) {
        text.append(c);
      } else if (more && source.charAt(at + 1) == quote) {
        text.append(source.charAt(++at));
      } else {
        tokens.add(
            new Token(quote == '`' ? Kind.QUOTED_NAME : Kind.LITERAL, text.toString(), start, at));
        return at + 1;
      }
    }
    throw DorisException.notModelled("an unclosed quote in: " + source);
  }

  private static String escaped(char c) {
    return switch (c) {
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'b' -> "\b";
      case '0' -> "\0";
      case 'Z' -> "\032";
      case '%', '_' -> "\\" + c;
      default -> String.valueOf(c);
    };
  }

  /** Whether these keywords or signs come next. */
  boolean at(String... words) {
    for (int i = 0; i < words.length; i++) {
      if (!(is(i, Kind.WORD) || is(i, Kind.SIGN))
          || !tokens.get(next + i).text().equalsIgnoreCase(words[i])) {
        return false;
      }
    }
    return true;
  }

  boolean accept(String... words) {
    boolean found = at(words);
    next += found ? words.length : 0;
    return found;
  }

  void expect(String... words) {
    if (!accept(words)) {
      throw unexpected();
    }
  }

  String name() {
    if (!is(0, Kind.WORD) && !is(0, Kind.QUOTED_NAME)) {
      throw unexpected();
    }
    return tokens.get(next++).text();
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    expect("(");
    do {
      names.add(name());
    } while (accept(","));
    expect(")");
    return names;
  }

  boolean atLiteral() {
    return is(0, Kind.LITERAL);
  }

  String literal() {
    if (!atLiteral()) {
      throw unexpected();
    }
    return tokens.get(next++).text();
  }

  /** A literal as it was written between its quotes. */
  String rawLiteral() {
    literal();
    return source.substring(tokens.get(next - 1).start(), tokens.get(next - 1).end());
  }

  int integer() {
    if (!atLiteral() || !tokens.get(next).text().matches("\\d{1,9}")) {
      throw unexpected();
    }
    return Integer.parseInt(literal());
  }

  /** Reads an optional PROPERTIES clause. */
  Map<String, String> properties() {
    Map<String, String> properties = new LinkedHashMap<>();
    if (accept("PROPERTIES", "(")) {
      do {
        String key = literal();
        expect("=");
        properties.put(key, literal());
      } while (accept(","));
      expect(")");
    }
    return properties;
  }

  /** Skips past the parenthesis that closes the one already open. Ranges open with "[". */
  void skipGroup() {
    for (int depth = 1; depth > 0; next++) {
      if (next == tokens.size()) {
        throw unexpected();
      } else if (at("(") || at("[")) {
        depth++;
      } else if (at(")")) {
        depth--;
      }
    }
  }

  void end() {
    accept(";");
    if (next < tokens.size()) {
      throw unexpected();
    }
  }

  DorisException unexpected() {
    String where = next < tokens.size() ? "'" + tokens.get(next).text() + "'" : "the end";
    return DorisException.notModelled("the syntax at " + where + " of: " + source);
  }

  private boolean is(int ahead, Kind kind) {
    return next + ahead < tokens.size() && tokens.get(next + ahead).kind() == kind;
  }
}
