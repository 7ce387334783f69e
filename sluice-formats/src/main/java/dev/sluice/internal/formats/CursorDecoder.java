package dev.sluice.internal.formats;

/** A decoder that leaves finding the rows to a cursor. */
public abstract class CursorDecoder<C extends RowCursor> implements Decoder {
  protected final C rows;

  protected CursorDecoder(C rows) {
    this.rows = rows;
  }

  @Override
  public void reset(Split split) {
    rows.reset(split);
  }

  @Override
  public final boolean next() {
    return rows.next();
  }

  @Override
  public final long line() {
    return rows.line();
  }

  @Override
  public final String text(int mostBytes) {
    return rows.text(mostBytes);
  }
}
