package dev.sluice.mysql.internal.source;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** The next bytes of a stream, up to an event's end. Closing it leaves the stream open. */
final class EventBody extends InputStream {
  private final InputStream in;
  private int left;

  EventBody(InputStream in, int length) {
    this.in = in;
    this.left = length;
  }

  @Override
  public int read() throws IOException {
    if (left == 0) {
      return -1;
    }
    left--;
    return present(in.read());
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (left == 0) {
      return length == 0 ? 0 : -1;
    }
    int count = present(in.read(bytes, offset, Math.min(length, left)));
    left -= count;
    return count;
  }

  private static int present(int result) throws EOFException {
    if (result < 0) {
      throw new EOFException("an event was cut short");
    }
    return result;
  }

  /** Exactly what is left. */
  @Override
  public int available() {
    return left;
  }

  /** Up to that many bytes, with no copy on the way. */
  byte[] take(int most) throws IOException {
    byte[] bytes = new byte[Math.min(most, left)];
    readNBytes(bytes, 0, bytes.length);
    return bytes;
  }

  void skipRest() throws IOException {
    skipNBytes(left);
  }
}
