package dev.sluice;

import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An amount of memory or disk. Units are powers of 1024. */
public record ByteSize(long bytes) {
  private static final Pattern SYNTAX = Pattern.compile("([0-9]{1,15})(?:([kmgt])(?:i?b)?|b)?");
  private static final String UNITS = "kmgt";

  public ByteSize {
    if (bytes < 0) {
      throw new IllegalArgumentException("A size cannot be negative: " + bytes);
    }
  }

  public static ByteSize kibibytes(long count) {
    return new ByteSize(Math.multiplyExact(count, 1L << 10));
  }

  public static ByteSize mebibytes(long count) {
    return new ByteSize(Math.multiplyExact(count, 1L << 20));
  }

  /** Reads sizes such as {@code 512m}, {@code 2G} and {@code 64MiB}. */
  public static ByteSize parse(String text) {
    Matcher size = SYNTAX.matcher(text.toLowerCase(Locale.ROOT));
    if (size.matches()) {
      long count = Long.parseLong(size.group(1));
      int shift = size.group(2) == null ? 0 : 10 * (UNITS.indexOf(size.group(2)) + 1);
      if (count <= Long.MAX_VALUE >> shift) {
        return new ByteSize(count << shift);
      }
    }
    throw new SluiceException(
        ErrorCode.INVALID_ARGUMENT,
        "\"" + text + "\" is not a size. Write a whole number and a unit, such as 512m or 2g.");
  }

  @Override
  public String toString() {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = Math.min(UNITS.length(), (63 - Long.numberOfLeadingZeros(bytes)) / 10);
    String amount = String.format(Locale.ROOT, "%.1f", bytes / Math.pow(1024, unit));
    return amount.replace(".0", "") + " " + Character.toUpperCase(UNITS.charAt(unit - 1)) + "iB";
  }
}
