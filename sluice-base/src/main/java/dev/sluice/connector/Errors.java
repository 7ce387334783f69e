package dev.sluice.connector;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.Workers;
import java.io.InterruptedIOException;
import java.sql.SQLException;

/** Raises errors, and puts what a client library has thrown into words. */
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

  /** Refuses a caller's argument, with {@link ErrorCode#INVALID_ARGUMENT} and this message. */
  public static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new SluiceException(ErrorCode.INVALID_ARGUMENT, otherwise);
    }
  }

  /** Sluice stops a thread by interrupting it. Call this between calls that would not notice. */
  public static void checkInterrupt() throws InterruptedIOException {
    Workers.checkInterrupt();
  }

  /** Cleans up after a failure. If that fails too, it is attached to the first as suppressed. */
  public static void closeAfter(Throwable failure, AutoCloseable opened) {
    try {
      opened.close();
    } catch (Exception e) {
      failure.addSuppressed(e);
    }
  }
}
