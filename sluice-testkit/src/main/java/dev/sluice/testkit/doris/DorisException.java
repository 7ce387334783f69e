package dev.sluice.testkit.doris;

/** A statement or load that Doris would refuse, or that the double does not model. */
public final class DorisException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean modelled;

  DorisException(String message) {
    this(message, true);
  }

  private DorisException(String message, boolean modelled) {
    super(message);
    this.modelled = modelled;
  }

  static DorisException notModelled(String what) {
    return new DorisException("not modelled: " + what, false);
  }

  boolean modelled() {
    return modelled;
  }

  /** The message as a frontend wraps it. */
  String detail() {
    return "errCode = 2, detailMessage = " + getMessage();
  }
}
