package dev.sluice.connector;

import java.net.SocketException;
import java.time.Duration;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * A connection was cut at its {@link Deadline}. This is no {@code SocketTimeoutException}, after
 * which drivers read on.
 */
public final class NoAnswerException extends SocketException {
  private static final long serialVersionUID = 1L;

  NoAnswerException(Duration silence) {
    super("the server has not answered for " + Math.max(1, silence.toSeconds()) + " s");
  }

  /** The one among a failure's causes, or else the failure. */
  public static Throwable orElse(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .filter(NoAnswerException.class::isInstance)
        .findFirst()
        .orElse(failure);
  }
}
