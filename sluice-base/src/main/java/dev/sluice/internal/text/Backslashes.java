package dev.sluice.internal.text;

/** MySQL's escapes, in the strings of its statements and in the files that it writes. */
public final class Backslashes {
  private Backslashes() {}

  /** What a backslash and this character stand for. */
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
