package dev.sluice.internal.formats.events;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;

/** Stops the run at a message, with dead letters or without. Its catcher adds the place. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorCode code;
  private final String subject;

  public Refusal(ErrorCode code, String clause) {
    super(clause);
    this.code = code;
    this.subject = "";
  }

  /** Of a format that is not read. */
  Refusal(String format, String cure) {
    super("this is %s, which Sluice does not read. %s".formatted(format, cure));
    this.code = ErrorCode.UNSUPPORTED;
    this.subject = format;
  }

  /** The format that is not read. */
  String subject() {
    return subject;
  }

  public SluiceException at(String place) {
    return new SluiceException(code, place + ": " + getMessage() + ".", this);
  }
}
