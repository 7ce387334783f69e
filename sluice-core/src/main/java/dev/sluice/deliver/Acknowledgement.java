package dev.sluice.deliver;

/** Proof that a sink has accepted every row of every chunk of a window. */
public final class Acknowledgement {
  private final Cursor cursor;
  private final long rows;

  Acknowledgement(Cursor cursor, long rows) {
    this.cursor = cursor;
    this.rows = rows;
  }

  /** Where the target is once the window is committed. */
  public Cursor cursor() {
    return cursor;
  }

  /** Throws {@link IllegalArgumentException} unless it is this window that was acknowledged. */
  public void checkIsFor(Window window) {
    if (!cursor.incarnation().equals(window.incarnation()) || cursor.windows() != window.number()) {
      throw new IllegalArgumentException("The acknowledgement is for another window");
    }
  }

  /** The changes in the window, those that an earlier process sent included. */
  public long rows() {
    return rows;
  }
}
