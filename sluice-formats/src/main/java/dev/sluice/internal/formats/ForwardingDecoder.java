package dev.sluice.internal.formats;

import java.io.IOException;

/** Passes another decoder's rows on. A subclass checks or completes each as it is parsed. */
public abstract class ForwardingDecoder implements Decoder {
  protected final Decoder rows;

  protected ForwardingDecoder(Decoder rows) {
    this.rows = rows;
  }

  @Override
  public final void reset(Split split) throws IOException {
    rows.reset(split);
  }

  @Override
  public final boolean next() throws IOException {
    return rows.next();
  }

  @Override
  public final long line() {
    return rows.line();
  }

  @Override
  public final int mostBytes() {
    return rows.mostBytes();
  }

  @Override
  public final String text(int mostBytes) {
    return rows.text(mostBytes);
  }
}
