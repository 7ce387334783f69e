package dev.sluice.internal.csv;

import dev.sluice.internal.io.Bytes;

/**
 * How fields are set apart.
 *
 * @param quote a byte, or {@link #NO_QUOTE}
 * @param backslashes whether a backslash escapes the next byte, as in MySQL's files. There a
 *     carriage return alone ends no line, nor is it part of a line's end unless fields are quoted.
 * @param padded whether spaces around a field, outside its quotes, mean nothing
 */
public record CsvSyntax(byte delimiter, int quote, boolean backslashes, boolean padded) {
  /** Equals no byte. */
  public static final int NO_QUOTE = 256;

  /** RFC 4180, with any delimiter. */
  public static CsvSyntax standard(byte delimiter) {
    return new CsvSyntax(delimiter, '"', false, false);
  }

  public CsvSyntax withPadding(boolean on) {
    return new CsvSyntax(delimiter, quote, backslashes, on);
  }

  /** The delimiter as {@code --delimiter} takes it. */
  public String delimiterName() {
    return delimiter == '\t' ? "tab" : Character.toString(delimiter);
  }

  /** A word of quotes to search for. Without a quote it finds what is sought anyway. */
  long quotes() {
    return Bytes.repeat(quote == NO_QUOTE ? '\n' : quote);
  }

  boolean isPadding(byte next) {
    return padded && (next == ' ' || next == '\t') && next != delimiter;
  }
}
