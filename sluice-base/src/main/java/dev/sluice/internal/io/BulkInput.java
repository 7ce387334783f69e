package dev.sluice.internal.io;

import java.io.IOException;
import java.io.InputStream;

/** A stream that need only say how it reads a range. */
public abstract class BulkInput extends InputStream {
  /** The stream under this one, which is closed with it. */
  protected final InputStream in;

  protected BulkInput(InputStream in) {
    this.in = in;
  }

  protected BulkInput() {
    this(nullInputStream());
  }

  @Override
  public abstract int read(byte[] target, int from, int length) throws IOException;

  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return readNBytes(one, 0, 1) == 1 ? one[0] & 0xFF : -1;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
