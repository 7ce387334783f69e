package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;

/**
 * What the server's packets hold, end to end. A packet is up to 16 MiB, and an event may span many.
 */
final class Packets extends InputStream {
  private final ByteArrayInputStream in;
  private int left;

  /** The stream is between two packets. */
  Packets(ByteArrayInputStream in) {
    this.in = in;
  }

  /** A packet begins with its length, which may be zero, and a serial number. */
  private void enterPacket() throws IOException {
    while (left == 0) {
      left = in.readInteger(3);
      in.readInteger(1);
    }
  }

  @Override
  public int read() throws IOException {
    enterPacket();
    left--;
    return in.read();
  }

  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (length == 0) {
      return 0;
    }
    enterPacket();
    int count = Math.min(length, left);
    in.fill(bytes, offset, count);
    left -= count;
    return count;
  }

  byte[] restOfPacket() throws IOException {
    return readNBytes(left);
  }
}
