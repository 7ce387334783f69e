package dev.sluice.mysql.internal.source;

import dev.sluice.cdc.Reading;
import dev.sluice.cdc.Row;
import dev.sluice.cells.Buffer;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.mariadb.jdbc.Statement;
import org.mariadb.jdbc.client.Completion;
import org.mariadb.jdbc.client.Context;
import org.mariadb.jdbc.client.ReadableByteBuf;
import org.mariadb.jdbc.client.socket.Reader;
import org.mariadb.jdbc.client.socket.Writer;
import org.mariadb.jdbc.client.util.ClosableLock;
import org.mariadb.jdbc.export.ExceptionFactory;
import org.mariadb.jdbc.message.ClientMessage;
import org.mariadb.jdbc.message.server.ErrorPacket;

/**
 * A query whose rows are taken from the driver's connection as the server sends them. A {@link
 * java.sql.ResultSet} would make an object of each value.
 */
final class RawQuery implements ClientMessage {
  private static final int QUERY_COMMAND = 3;
  private static final int NULL = 0xFB;
  private static final int END = 0xFE;
  private static final int ERROR = 0xFF;

  /** A row can start as the end does, but only if it is at least this long. */
  private static final int LONGEST_PACKET = 0xFFFFFF;

  private final String sql;
  private final Row row;
  private final Reading.Rows rows;
  private final Buffer padded = new Buffer(0);
  private boolean stopped;

  RawQuery(String sql, int columns, Reading.Rows rows) {
    this.sql = sql;
    this.row = new Row(padded.array(), new int[columns]);
    this.rows = rows;
  }

  /** Whether the rest of the rows were not wanted. The connection is then closed. */
  boolean wasStopped() {
    return stopped;
  }

  @Override
  public int encode(Writer writer, Context context) throws IOException {
    writer.initPacket();
    writer.writeByte(QUERY_COMMAND);
    writer.writeString(sql);
    writer.flush();
    return 1;
  }

  @Override
  public Completion readPacket(
      Statement statement,
      int fetchSize,
      long maxRows,
      int concurrency,
      int type,
      boolean closeOnCompletion,
      Reader reader,
      Writer writer,
      Context context,
      ExceptionFactory exceptions,
      ClosableLock lock,
      boolean trace,
      ClientMessage message,
      Consumer<String> redirect)
      throws IOException, SQLException {
    int columns = next(reader, context, exceptions).readIntLengthEncodedNotNull();
    for (int left = columns + (context.isEofDeprecated() ? 0 : 1); left > 0; left--) {
      reader.readReusablePacket();
    }
    while (true) {
      ReadableByteBuf packet = next(reader, context, exceptions);
      if ((packet.getByte() & 0xFF) == END && packet.readableBytes() < LONGEST_PACKET) {
        return new Completion() {};
      }
      padded.set(packet.buf(), packet.pos(), packet.readableBytes());
      split(padded.array());
      stopped = !rows.take(row);
      if (stopped) {
        throw new InterruptedIOException("the rest of the rows are not wanted");
      }
    }
  }

  private static ReadableByteBuf next(Reader reader, Context context, ExceptionFactory exceptions)
      throws IOException, SQLException {
    ReadableByteBuf packet = reader.readReusablePacket();
    if ((packet.getByte() & 0xFF) == ERROR) {
      ErrorPacket error = new ErrorPacket(packet, context);
      throw exceptions.create(error.getMessage(), error.getSqlState(), error.getErrorCode());
    }
    return packet;
  }

  /** Each value has a length of one byte, or a byte that says that two, three or eight have it. */
  private void split(byte[] data) {
    row.setData(data);
    int at = 0;
    for (int column = 0; column < row.columns(); column++) {
      int length = data[at++] & 0xFF;
      if (length == NULL) {
        row.setNull(column);
        continue;
      } else if (length > NULL) {
        int from = at;
        at += length == END ? Long.BYTES : length - NULL + 1;
        length = Math.toIntExact(LogForm.littleEndian(data, from, at));
      }
      row.set(column, at, at + length);
      at += length;
    }
  }
}
