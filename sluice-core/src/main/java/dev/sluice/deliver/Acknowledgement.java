package dev.sluice.deliver;

/** Proof that a sink has accepted every row of a window. */
public final class Acknowledgement {
  private final Cursor cursor;

  Acknowledgement(Cursor cursor) {
    this.cursor = cursor;
  }

  /** The cursor to store with the window's rows. */
  public Cursor cursor() {
    return cursor;
  }
}
