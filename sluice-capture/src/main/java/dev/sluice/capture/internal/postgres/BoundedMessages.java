package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.Oversized;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.VisibleBufferedInputStream;
import org.postgresql.util.ByteConverter;

/**
 * The server's messages on their way to the driver, which holds each one whole. A row that is too
 * large for that is given as a {@link ShortenedRow}.
 */
final class BoundedMessages extends InputStream {
  private static final int HEADER_BYTES = 1 + Integer.BYTES;
  private static final int BUFFER_BYTES = 8192;

  private final VisibleBufferedInputStream in;
  private final boolean replication;

  private Deque<ByteBuffer> shortened = new ArrayDeque<>();

  /** The bytes to come of a message that passes as it is. */
  private long passing;

  private Oversized inCopy = Oversized.VALUE;
  private List<Integer> copyKey = List.of();

  private BoundedMessages(VisibleBufferedInputStream in, boolean replication) {
    this.in = in;
    this.replication = replication;
  }

  /**
   * Call it between two statements. The driver has no hook that is past its decryption, so its
   * stream is replaced by reflection.
   */
  static BoundedMessages install(Connection connection, boolean replication) throws SQLException {
    try {
      Object stream =
          field(QueryExecutorBase.class, "pgStream")
              .get(connection.unwrap(BaseConnection.class).getQueryExecutor());
      Field input = field(PGStream.class, "pgInput");
      VisibleBufferedInputStream original = (VisibleBufferedInputStream) input.get(stream);
      // What a timeout means is for the outer stream to decide.
      original.setTimeoutRequested(true);
      BoundedMessages messages = new BoundedMessages(original, replication);
      input.set(stream, new VisibleBufferedInputStream(messages, BUFFER_BYTES));
      return messages;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("PostgreSQL's driver is not the version that Sluice needs", e);
    }
  }

  private static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
  }

  /** A timeout takes no bytes, so the driver can poll. */
  @Override
  public int read(byte[] bytes, int offset, int length) throws IOException {
    if (passing == 0 && shortened.isEmpty() && !nextMessage()) {
      if (replication) {
        // A driver that polls would take the end for silence.
        throw new EOFException("the server has closed the connection");
      }
      return -1;
    } else if (passing > 0) {
      int count = in.read(bytes, offset, (int) Math.min(length, passing));
      passing -= Math.max(count, 0);
      return count;
    }
    ByteBuffer piece = shortened.element();
    int count = Math.min(length, piece.remaining());
    piece.get(bytes, offset, count);
    if (!piece.hasRemaining()) {
      shortened.remove();
    }
    return count;
  }

  private boolean nextMessage() throws IOException {
    if (!in.ensureBytes(HEADER_BYTES)) {
      return false;
    }
    byte type = in.getBuffer()[in.getIndex()];
    int length = ByteConverter.int4(in.getBuffer(), in.getIndex() + 1);
    Oversized oversized = type == 'd' ? inCopy : Oversized.VALUE;
    if (length <= oversized.limit() || (type != 'd' && type != 'D')) {
      passing = 1L + length;
      return true;
    }
    in.skipNBytes(HEADER_BYTES);
    ShortenedRow row = new ShortenedRow(in, length - Integer.BYTES, oversized);
    in.setTimeoutRequested(false);
    if (type == 'D') {
      row.readResult();
    } else if (replication) {
      row.readChange();
    } else {
      row.readCopyRow(copyKey);
    }
    in.setTimeoutRequested(true);
    shortened = row.message(type);
    return true;
  }

  /** Names the key's columns in the next {@code COPY}, counted from zero. */
  void expectCopy(List<Integer> key, Oversized oversized) {
    copyKey = key;
    inCopy = oversized;
  }

  @Override
  public int available() throws IOException {
    return shortened.isEmpty() ? in.available() : shortened.element().remaining();
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
