package dev.sluice.ingest.internal;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.util.Locale;

/** How fast events may come. The amount is for each second, and only of rows or bytes. */
public record RateLimit(Kind kind, long amount) {
  public static final RateLimit OFF = new RateLimit(Kind.OFF, 0);

  /** What is limited. */
  public enum Kind {
    OFF,
    ROWS,
    BYTES,
    /** Rows, at the rate at which batches turn out to be written. */
    AUTO
  }

  public static RateLimit parse(String text) {
    String limit = text.strip().toLowerCase(Locale.ROOT).replaceFirst("/s$", "");
    if (limit.equals("off")) {
      return OFF;
    } else if (limit.equals("auto")) {
      return new RateLimit(Kind.AUTO, 0);
    } else if (limit.matches("[1-9][0-9]{0,14}")) {
      return new RateLimit(Kind.ROWS, Long.parseLong(limit));
    } else if (limit.matches("[1-9][0-9]{0,5}([kmg]i?)?b")) {
      return new RateLimit(Kind.BYTES, ByteSize.parse(limit).bytes());
    }
    throw new SluiceException(
        ErrorCode.INVALID_ARGUMENT,
        ValueText.quote(text)
            + " is not a rate limit. Write rows a second such as 5000, bytes a second such as 20mb,"
            + " auto or off.");
  }
}
