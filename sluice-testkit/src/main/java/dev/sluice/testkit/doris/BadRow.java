package dev.sluice.testkit.doris;

/** Why a row is filtered. */
final class BadRow extends Exception {
  private static final long serialVersionUID = 1;

  BadRow(String reason) {
    super(reason, null, false, false);
  }
}
