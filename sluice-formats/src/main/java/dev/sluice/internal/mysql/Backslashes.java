package dev.sluice.internal.mysql;

import dev.sluice.cells.Buffer;

/** The escapes of MySQL and PostgreSQL, in their strings and in the files that they write. */
public final class Backslashes {
  private Backslashes() {}

  /**
   * Adds the byte that an escape of PostgreSQL stands for, and returns where the escape ends.
   *
   * @param from just after the backslash, and before {@code to}
   */
  public static int addPostgres(byte[] text, int from, int to, Buffer out) {
    boolean hex = text[from] == 'x';
    int base = hex ? 16 : 8;
    int start = hex ? from + 1 : from;
    int at = start;
    int number = 0;
    for (; at < Math.min(to, from + 3) && Character.digit(text[at], base) >= 0; at++) {
      number = number * base + Character.digit(text[at], base);
    }
    if (at > start) {
      out.add(number);
      return at;
    }
    out.add(
        switch (text[from]) {
          case 'f' -> '\f';
          case 'v' -> 0x0B;
          case 'Z' -> 'Z';
          default -> meaning(text[from]);
        });
    return from + 1;
  }

  /** What a backslash and this character stand for in MySQL. */
  public static int meaning(int escaped) {
    return switch (escaped) {
      case '0' -> 0;
      case 'b' -> '\b';
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'Z' -> 0x1A;
      default -> escaped;
    };
  }
}
