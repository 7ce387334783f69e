package dev.sluice.internal.mysql;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** SQL as words, names, strings and symbols, with a cursor. It reads no grammar. */
public final class Tokens {
  /** More than any DDL has. A longer statement is cut, and only its start can be believed. */
  private static final int MOST = 200_000;

  private static final Pattern RUN_COMMENT = Pattern.compile("/\\*M?!\\d*");
  private static final Token END = new Token("", true);

  private final List<Token> tokens;
  private final boolean cut;
  private int at;

  /** A quoted token is never a keyword or a symbol. */
  private record Token(String text, boolean quoted) {
    boolean is(String word) {
      return !quoted && text.equalsIgnoreCase(word);
    }
  }

  private Tokens(List<Token> tokens) {
    this(tokens, tokens.size() >= MOST);
  }

  private Tokens(List<Token> tokens, boolean cut) {
    this.tokens = tokens;
    this.cut = cut;
  }

  /** Of a statement whose end is not known. */
  public static Tokens ofStart(String sql) {
    return new Tokens(of(sql).tokens, true);
  }

  public static Tokens of(String sql) {
    List<Token> tokens = new ArrayList<>();
    int at = 0;
    while (at < sql.length() && tokens.size() < MOST) {
      at = scan(sql, at, tokens);
    }
    return new Tokens(tokens);
  }

  private static int scan(String sql, int at, List<Token> tokens) {
    char first = sql.charAt(at);
    if (first <= ' ' || first == ';') {
      return at + 1;
    } else if (sql.startsWith("/*", at)) {
      // The server runs what a comment with an exclamation mark holds.
      Matcher run = RUN_COMMENT.matcher(sql).region(at, sql.length());
      return run.lookingAt() ? run.end() : after(sql, "*/", at + 2);
    } else if (sql.startsWith("*/", at)) {
      return at + 2;
    } else if (first == '#'
        || (sql.startsWith("--", at) && (at + 2 == sql.length() || sql.charAt(at + 2) <= ' '))) {
      return after(sql, "\n", at);
    } else if (first == '`' || first == '\'' || first == '"') {
      return scanQuoted(sql, at, tokens);
    }
    int end = at + 1;
    while (isInWord(first) && end < sql.length() && isInWord(sql.charAt(end))) {
      end++;
    }
    tokens.add(new Token(sql.substring(at, end), false));
    return end;
  }

  private static boolean isInWord(char c) {
    return c > 127 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
  }

  private static int after(String sql, String mark, int from) {
    int found = sql.indexOf(mark, from);
    return found < 0 ? sql.length() : found + mark.length();
  }

  private static int scanQuoted(String sql, int start, List<Token> tokens) {
    char quote = sql.charAt(start);
    StringBuilder text = new StringBuilder();
    int at = start + 1;
    while (at < sql.length()) {
      char c = sql.charAt(at++);
      if (c == '\\' && quote != '`' && at < sql.length()) {
        text.append((char) Backslashes.meaning(sql.charAt(at++)));
      } else if (c != quote) {
        text.append(c);
      } else if (at < sql.length() && sql.charAt(at) == quote) {
        text.append(sql.charAt(at++));
      } else {
        break;
      }
    }
    tokens.add(new Token(text.toString(), true));
    return at;
  }

  /** The tokens that are left, to be taken without taking these. */
  public Tokens rest() {
    return new Tokens(tokens.subList(Math.min(at, tokens.size()), tokens.size()), cut);
  }

  public boolean wasCut() {
    return cut;
  }

  public boolean atEnd() {
    return at >= tokens.size();
  }

  private Token peek(int ahead) {
    return at + ahead < tokens.size() ? tokens.get(at + ahead) : END;
  }

  /** Takes the next token, whatever it is. At the end it is empty. */
  public String next() {
    String text = peek(0).text();
    at++;
    return text;
  }

  /** Takes a name whose parts have points between them. */
  public List<String> qualifiedName() {
    List<String> parts = new ArrayList<>();
    do {
      parts.add(next());
    } while (take("."));
    return parts;
  }

  /** Whether a string or a quoted name comes next. */
  public boolean seesQuoted() {
    return !atEnd() && peek(0).quoted();
  }

  /** Whether one of the phrases comes next. Each is keywords with spaces between. */
  public boolean sees(String... phrases) {
    return lengthAt(0, phrases) > 0;
  }

  /** Takes one of the phrases, if it comes next. */
  public boolean take(String... phrases) {
    int length = lengthAt(0, phrases);
    at += length;
    return length > 0;
  }

  /** Whether one of the phrases is anywhere in the rest. */
  public boolean has(String... phrases) {
    return IntStream.range(0, tokens.size() - at).anyMatch(ahead -> lengthAt(ahead, phrases) > 0);
  }

  /** Moves to just after the phrase, or to the end. */
  public boolean skipPast(String phrase) {
    while (!atEnd()) {
      if (take(phrase)) {
        return true;
      }
      at++;
    }
    return false;
  }

  private int lengthAt(int ahead, String[] phrases) {
    for (String phrase : phrases) {
      String[] words = phrase.split(" ", -1);
      if (IntStream.range(0, words.length).allMatch(i -> peek(ahead + i).is(words[i]))) {
        return words.length;
      }
    }
    return 0;
  }

  /** Takes the rest, or up to the bracket that closes, as parts between commas. */
  public List<Tokens> parts() {
    List<Tokens> parts = new ArrayList<>();
    int start = at;
    for (int depth = 0; !atEnd() && (depth > 0 || !peek(0).is(")")); at++) {
      depth += peek(0).is("(") ? 1 : peek(0).is(")") ? -1 : 0;
      if (depth == 0 && peek(0).is(",")) {
        parts.add(new Tokens(tokens.subList(start, at)));
        start = at + 1;
      }
    }
    if (start < at) {
      parts.add(new Tokens(tokens.subList(start, at)));
    }
    at++;
    return parts;
  }

  /** Whether the last call of {@link #parts} found no bracket that closes. */
  boolean ranOut() {
    return at > tokens.size();
  }

  /** Takes a list in brackets, if one comes next, and gives the first token of each part. */
  public List<String> list() {
    return take("(") ? parts().stream().map(Tokens::next).toList() : List.of();
  }
}
