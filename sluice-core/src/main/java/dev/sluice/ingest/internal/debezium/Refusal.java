package dev.sluice.ingest.internal.debezium;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/** Stops the run at a message, with dead letters or without. The decoder adds the place. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorCode code;

  Refusal(ErrorCode code, String clause) {
    super(clause);
    this.code = code;
  }

  SluiceException at(String place) {
    return new SluiceException(code, place + ": " + getMessage() + ".", this);
  }
}
