package dev.sluice.doris.internal.encode;

/** A value would not arrive exactly. The message follows the value in a sentence. */
final class Unfit extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String why;

  Unfit(String why) {
    super(why);
    this.why = why;
  }

  String why() {
    return why;
  }
}
