package dev.sluice.changes.internal;

/** The ends of a window at which a file is live, as bits. */
final class Side {
  static final int FROM = 1;
  static final int TO = 2;
  static final int BOTH = FROM | TO;

  private Side() {}
}
