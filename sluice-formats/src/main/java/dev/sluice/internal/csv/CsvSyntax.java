package dev.sluice.internal.csv;

import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Bytes;
import dev.sluice.load.CsvOptions.Dialect;

/**
 * How fields are set apart.
 *
 * @param quote a byte, or {@link #NO_QUOTE}
 * @param dialect which says what a backslash means. Where it escapes, a carriage return alone ends
 *     no line. In MySQL's files it is part of a line's end only if fields are quoted.
 * @param padded whether spaces around a field, outside its quotes, mean nothing
 */
public record CsvSyntax(byte delimiter, int quote, Dialect dialect, boolean padded) {
  /** Equals no byte. */
  public static final int NO_QUOTE = 256;

  public CsvSyntax withPadding(boolean on) {
    return new CsvSyntax(delimiter, quote, dialect, on);
  }

  /** Whether a backslash escapes what follows it. */
  public boolean backslashes() {
    return dialect != Dialect.RFC4180;
  }

  boolean isPostgres() {
    return dialect == Dialect.POSTGRES;
  }

  /** The delimiter as {@code --delimiter} takes it. */
  public String delimiterName() {
    return delimiter == '\t' ? "tab" : ValueText.printable(Character.toString(delimiter));
  }

  /** A word of quotes to search for. Without a quote it finds what is sought anyway. */
  long quotes() {
    return Bytes.repeat(quote == NO_QUOTE ? '\n' : quote);
  }

  boolean isPadding(byte next) {
    return padded && (next == ' ' || next == '\t') && next != delimiter;
  }
}
