package dev.sluice.internal.mysql;

import java.util.Locale;

/** How text is stored and compared. Either part is empty where nothing states it. */
public record Collation(String charset, String name) {
  public static final Collation UNSTATED = new Collation("", "");

  /** Takes a CHARACTER SET or COLLATE clause, if one comes next. Returns this if none does. */
  Collation orStatedBy(Tokens tokens) {
    if (tokens.take("CHARACTER SET", "CHAR SET", "CHARSET")) {
      return new Collation(value(tokens), name);
    } else if (tokens.take("COLLATE")) {
      String stated = value(tokens);
      return new Collation(
          charset.isEmpty() && !stated.startsWith("uca") ? stated.split("_", -1)[0] : charset,
          stated);
    }
    return this;
  }

  private static String value(Tokens tokens) {
    tokens.take("=");
    return tokens.next().toLowerCase(Locale.ROOT);
  }

  /** Takes the rest of a statement about a database. */
  public static Collation read(Tokens tokens) {
    Collation found = UNSTATED;
    while (!tokens.atEnd()) {
      if (isNext(tokens)) {
        found = found.orStatedBy(tokens);
      } else {
        tokens.next();
      }
    }
    return found;
  }

  static boolean isNext(Tokens tokens) {
    return tokens.sees("CHARACTER SET", "CHAR SET", "CHARSET", "COLLATE");
  }

  /** A character set that is stated alone has its own default collation, not the outer one. */
  public Collation within(Collation outer) {
    return charset.isEmpty()
        ? new Collation(outer.charset, name.isEmpty() ? outer.name : name)
        : this;
  }

  /** Whether two texts are equal only if their characters are, trailing spaces aside. */
  public boolean isExact() {
    return charset.equals("binary") || name.endsWith("_bin");
  }

  /** Whether trailing spaces make no difference. */
  public boolean pads() {
    return !charset.equals("binary") && !name.contains("nopad") && !name.contains("_0900_");
  }

  @Override
  public String toString() {
    return !name.isEmpty()
        ? name
        : charset.isEmpty()
            ? "the server's default collation"
            : "the default collation of " + charset;
  }
}
