package dev.sluice.mysql.internal.source;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.protocol.ErrorPacket;
import dev.sluice.cdc.Handover;
import dev.sluice.cdc.Oversized;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Takes each event from the binlog client before that decodes it. Of an event that is too large to
 * hold, it keeps what matters.
 */
final class EventTap extends EventDeserializer {

  private static final int EVENT_OVERHEAD = 128;
  private static final int HEADER_BYTES = 19;
  private static final int CHECKSUM_BYTES = 4;
  private static final int ARTIFICIAL = 0x20;
  private static final int IGNORABLE = 0x80;
  private static final int COMPRESSION_FIELD = 2;
  private static final byte PARTIAL_ROWS = 39;
  private static final int ERROR_PACKET = 0xFF;

  private final Handover<BinlogEvent> out;
  private final Map<Long, BinlogEvent> tableMaps = new HashMap<>();
  private boolean checksums;

  EventTap(Handover<BinlogEvent> out) {
    this.out = out;
  }

  /**
   * Called for the first event, and reads all the others too before it returns. The client would
   * gather each in memory, however large.
   */
  @Override
  public @Nullable Event nextEvent(ByteArrayInputStream in) throws IOException {
    try {
      take(in.read(HEADER_BYTES), in, true);
      Packets packets = new Packets(in);
      byte[] header = new byte[HEADER_BYTES];
      while (true) {
        int status = packets.read();
        if (status == ERROR_PACKET) {
          throw new IOException(new ErrorPacket(packets.restOfPacket()).getErrorMessage());
        } else if (status != 0) {
          throw new EOFException("the server has ended the stream");
        }
        packets.readNBytes(header, 0, HEADER_BYTES);
        take(header, packets, true);
      }
    } catch (IOException | RuntimeException e) {
      // After a failure of any other kind, the client would go on reading.
      SocketException fatal = new SocketException(e.getMessage());
      fatal.initCause(e);
      throw fatal;
    }
  }

  /** Reads the rest of an event. One that was unpacked from another is not in the file. */
  private void take(byte[] header, InputStream in, boolean inFile) throws IOException {
    EventType type = BinlogEvent.typeOf(header[4]);
    int length = bodyLength(header);
    if (type == EventType.FORMAT_DESCRIPTION || type == EventType.ROTATE) {
      byte[] rest = new EventBody(in, length).take(length);
      if (type == EventType.FORMAT_DESCRIPTION) {
        checksums = rest[length - CHECKSUM_BYTES - 1] == 1;
      }
      // A rotation comes before the description that says whether it has a checksum.
      boolean summed = type == EventType.ROTATE ? endsInChecksum(header, rest) : checksums;
      offer(
          event(header, Arrays.copyOf(rest, length - (summed ? CHECKSUM_BYTES : 0)), inFile, null));
      return;
    }

    int checksum = checksums && inFile ? CHECKSUM_BYTES : 0;
    EventBody body = new EventBody(in, length - checksum);
    if (type == EventType.TRANSACTION_PAYLOAD) {
      offer(event(header, new byte[0], inFile, null));
      unpack(body);
    } else if (length > Oversized.VALUE.limit()) {
      offer(shortened(header, body, inFile));
    } else {
      BinlogEvent event = event(header, body.take(length), inFile, null);
      if (type == EventType.TABLE_MAP) {
        tableMaps.put(event.tableNumber(), event);
      } else if (type == EventType.XID || type == EventType.QUERY) {
        tableMaps.clear();
      }
      offer(event);
    }
    body.skipRest();
    new EventBody(in, checksum).take(checksum);
  }

  private BinlogEvent shortened(byte[] header, EventBody body, boolean inFile) throws IOException {
    if (BinlogEvent.typeOf(header[4]) == EventType.QUERY) {
      // A statement that is not read may have changed any table, like an event of no known type.
      header[4] = 0;
    }
    BinlogEvent start = event(header, body.take(RowImages.PREFIX_BYTES), inFile, null);
    BinlogEvent map = tableMaps.get(start.tableNumber());
    if (map != null && EventType.isRowMutation(start.type())) {
      try {
        RowImages rows = RowImages.read(new TableMap(map), start.type(), body);
        // Parts of rows cannot be read, like those of an event for partial updates.
        header[4] = rows == null ? PARTIAL_ROWS : header[4];
        return event(header, start.body(), inFile, rows);
      } catch (IOException | RuntimeException e) {
        // This fails again if the connection is at fault. If the rows are, they may not be wanted.
        body.skipRest();
        LoggerFactory.getLogger(EventTap.class).debug("Could not decode a large event", e);
      }
    }
    return start;
  }

  private static ByteBuffer littleEndian(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static int bodyLength(byte[] header) {
    return littleEndian(header).getInt(9) - HEADER_BYTES;
  }

  private static boolean endsInChecksum(byte[] header, byte[] rest) {
    CRC32 sum = new CRC32();
    sum.update(header);
    sum.update(rest, 0, rest.length - CHECKSUM_BYTES);
    return (int) sum.getValue() == littleEndian(rest).getInt(rest.length - CHECKSUM_BYTES);
  }

  /** A header is the time, the type, the server, the length, the end and the flags. */
  private static BinlogEvent event(
      byte[] header, byte[] body, boolean inFile, @Nullable RowImages rows) {
    ByteBuffer fields = littleEndian(header);
    int flags = fields.getShort(17);
    boolean placed = inFile && (flags & ARTIFICIAL) == 0;
    return new BinlogEvent(
        header[4] & 0xFF,
        Integer.toUnsignedLong(fields.getInt(0)),
        Integer.toUnsignedLong(fields.getInt(5)),
        placed ? Integer.toUnsignedLong(fields.getInt(13)) : 0,
        placed ? fields.getInt(9) : 0,
        (flags & IGNORABLE) != 0,
        body,
        rows);
  }

  /** A transaction that MySQL has compressed is fields up to a zero, and then its events. */
  private void unpack(EventBody payload) throws IOException {
    ByteArrayInputStream fields = new ByteArrayInputStream(payload);
    boolean compressed = false;
    for (int field = fields.readPackedInteger(); field != 0; field = fields.readPackedInteger()) {
      byte[] value = fields.read(fields.readPackedInteger());
      compressed |= field == COMPRESSION_FIELD && value[0] == 0;
    }
    try (InputStream in = compressed ? new ZstdInputStream(payload) : payload) {
      for (byte[] header = in.readNBytes(HEADER_BYTES);
          header.length > 0;
          header = in.readNBytes(HEADER_BYTES)) {
        take(header, in, false);
      }
    }
  }

  private void offer(BinlogEvent event) throws IOException {
    out.put(
        event,
        EVENT_OVERHEAD + event.body().length + (event.rows() == null ? 0 : event.rows().bytes()));
    if (!out.awaitRoom()) {
      throw new InterruptedIOException("nobody reads the log any more");
    }
  }
}
