package dev.sluice.connector;

import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Failures;
import java.sql.SQLException;

/** Puts what a client library has thrown into the words of an error. */
public final class Errors {
  private Errors() {}

  /**
   * The error that Sluice would report: a {@link SluiceException} among the causes, or else one for
   * a full disk, a full heap, an I/O error or a bug.
   */
  public static SluiceException explain(Throwable failure) {
    return Failures.explain(failure);
  }

  /** The innermost cause, in its own words. */
  public static String reason(Throwable failure) {
    return Failures.reason(failure);
  }

  /** A server's or a JDBC driver's words, on one line and with no full stop. */
  public static String words(SQLException failure) {
    return ValueText.printable(
        String.valueOf(NoAnswerException.orElse(failure).getMessage())
            .replaceFirst("^\\(conn=-?\\d+\\) ", "")
            .replaceFirst("\\.$", ""));
  }
}
