package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.Oversized;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Reads one message of the server's, and writes it again with a mark in the place of each value
 * that is {@link Oversized}. For the driver, the mark is a zero byte, which no text of PostgreSQL's
 * can have.
 */
final class ShortenedRow {
  /** The mark in a copy and in the log: a length that no value has. */
  static final int PASSED_OVER = -2;

  /** The mark in the result of a query. */
  static final String MARK = "\0";

  private static final int PIECE_BYTES = 64 << 10;

  /** Two places in the log, and a time. */
  private static final int WAL_HEADER_BYTES = 3 * Long.BYTES;

  private final InputStream in;
  private final Oversized oversized;
  private final Deque<ByteBuffer> pieces = new ArrayDeque<>();
  private int left;

  /** The bytes of the current row's values that were not passed over. */
  private long kept;

  /** The stream is at the message's body, which has this length. */
  ShortenedRow(InputStream in, int length, Oversized oversized) {
    this.oversized = oversized;
    this.in = in;
    this.left = length;
  }

  /** A query's row is a count, and that many values. */
  void readResult() throws IOException {
    for (int values = copy(Short.BYTES).getShort(0); values > 0; values--) {
      ByteBuffer length = value(false);
      if (length.getInt(0) == PASSED_OVER) {
        length.putInt(0, 1);
        pieces.add(ByteBuffer.allocate(1));
      }
    }
  }

  /**
   * So is a copy's, but the first comes after a header.
   *
   * @param key the columns that are never passed over. Their index keeps them under a megabyte
   */
  void readCopyRow(List<Integer> key) throws IOException {
    int values = copy(Short.BYTES).getShort(0);
    if (values == CopyRows.SIGNATURE) {
      values = copy(CopyRows.HEADER_BYTES).getShort(CopyRows.HEADER_BYTES - Short.BYTES);
    }
    for (int column = 0; column < values; column++) {
      value(key.contains(column));
    }
  }

  /** A change is the table's number, and one or two rows. */
  void readChange() throws IOException {
    byte kind = copy(1 + WAL_HEADER_BYTES + 1).get(1 + WAL_HEADER_BYTES);
    if (kind == 'I' || kind == 'U' || kind == 'D') {
      copy(Integer.BYTES);
      while (left > 0) {
        tuple();
      }
    } else if (kind == 'M') {
      // Some application's message, which Sluice has no use for: flags, a place, a name, a value.
      copy(1 + Long.BYTES);
      skip(left);
      pieces.add(ByteBuffer.allocate(1 + Integer.BYTES));
    } else {
      copy(left);
    }
  }

  /** A letter and a count. Then each column has a letter, which is 't' if a value follows. */
  private void tuple() throws IOException {
    kept = 0;
    for (int columns = copy(1 + Short.BYTES).getShort(1); columns > 0; columns--) {
      if (copy(1).get(0) == 't') {
        value(false);
      }
    }
  }

  /** A length, which is -1 for NULL, and the bytes. Returns the length as it is written again. */
  private ByteBuffer value(boolean needed) throws IOException {
    ByteBuffer length = copy(Integer.BYTES);
    int bytes = Math.max(0, length.getInt(0));
    if (!needed && oversized.standsFor(bytes, kept)) {
      skip(bytes);
      length.putInt(0, PASSED_OVER);
    } else {
      kept += bytes;
      copy(bytes);
    }
    return length;
  }

  private ByteBuffer copy(int length) throws IOException {
    ByteBuffer piece = ByteBuffer.wrap(take(length));
    if (length > 0) {
      pieces.add(piece);
    }
    return piece;
  }

  private void skip(int length) throws IOException {
    for (int rest = length; rest > 0; rest -= PIECE_BYTES) {
      take(Math.min(rest, PIECE_BYTES));
    }
  }

  /** The driver's stream gives no bytes when its short wait has ended. */
  private byte[] take(int length) throws IOException {
    byte[] bytes = new byte[length];
    for (int done = 0, count; done < length; done += count) {
      count = in.read(bytes, done, length - done);
      if (count < 0) {
        throw new EOFException("the connection was closed in the middle of a row");
      }
    }
    left -= length;
    return bytes;
  }

  /** What was read, with a header. No piece is empty. */
  Deque<ByteBuffer> message(byte type) {
    int length = Integer.BYTES + pieces.stream().mapToInt(ByteBuffer::remaining).sum();
    pieces.addFirst(ByteBuffer.allocate(1 + Integer.BYTES).put(type).putInt(length).flip());
    return pieces;
  }
}
