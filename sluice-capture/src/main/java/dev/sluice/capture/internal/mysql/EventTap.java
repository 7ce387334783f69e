package dev.sluice.capture.internal.mysql;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Takes each event from the connector's client before the connector sees it. The connector's own
 * records would not do: with at most a line in its log, it passes over writes that were logged as
 * statements, partial and compressed rows, incidents, and the rollback of a prepared transaction.
 *
 * <p>It holds up to {@link #QUEUE_BYTES} of events, and one more on each side.
 */
final class EventTap extends EventDeserializer {
  private static final int QUEUE_BYTES = 4 << 20;
  private static final int EVENT_OVERHEAD = 128;
  private static final int HEADER_BYTES = 19;
  private static final int CHECKSUM_BYTES = 4;
  private static final int ARTIFICIAL = 0x20;
  private static final int IGNORABLE = 0x80;
  private static final int COMPRESSION_FIELD = 2;

  // The client alone logs through the JDK, and so to standard error. Its failures arrive as
  // exceptions.
  private static final Logger CLIENT_LOG = Logger.getLogger(BinaryLogClient.class.getPackageName());

  private final BlockingQueue<BinlogEvent> queue = new LinkedBlockingQueue<>();
  private final Semaphore room = new Semaphore(QUEUE_BYTES);
  private boolean checksums;
  private volatile boolean closed;
  private volatile boolean disconnected;

  /** Before the client connects. */
  void attach(BinaryLogClient client) {
    CLIENT_LOG.setLevel(Level.OFF);
    client.setEventDeserializer(this);
    // Later MariaDB leaves out the ends of most events, so none may be missing from the count.
    client.setUseSendAnnotateRowsEvent(true);
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onEventDeserializationFailure(BinaryLogClient failed, Exception cause) {
            // The client would go on with the next event.
            closed = true;
          }

          @Override
          public void onDisconnect(BinaryLogClient ended) {
            disconnected = true;
          }
        });
  }

  @Override
  public @Nullable Event nextEvent(ByteArrayInputStream in) throws IOException {
    if (closed || in.peek() == -1) {
      return null;
    }
    byte[] header = in.read(HEADER_BYTES);
    byte[] rest = in.read(bodyLength(header));
    EventType type = EventType.byEventNumber(header[4] & 0xFF);
    if (type == EventType.FORMAT_DESCRIPTION) {
      checksums = rest[rest.length - CHECKSUM_BYTES - 1] == 1;
    }
    // A rotation comes before the description that says whether it has a checksum.
    boolean summed = type == EventType.ROTATE ? endsInChecksum(header, rest) : checksums;
    BinlogEvent event =
        event(header, summed ? Arrays.copyOf(rest, rest.length - CHECKSUM_BYTES) : rest, true);
    offer(event);
    if (type == EventType.TRANSACTION_PAYLOAD) {
      unpack(event.body());
    }
    EventHeaderV4 blank = new EventHeaderV4();
    blank.setEventType(EventType.UNKNOWN);
    return new Event(blank, null);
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
  private static BinlogEvent event(byte[] header, byte[] body, boolean inFile) {
    ByteBuffer fields = littleEndian(header);
    int flags = fields.getShort(17);
    boolean placed = inFile && (flags & ARTIFICIAL) == 0;
    return new BinlogEvent(
        header[4] & 0xFF,
        Integer.toUnsignedLong(fields.getInt(0)),
        placed ? Integer.toUnsignedLong(fields.getInt(13)) : 0,
        placed ? fields.getInt(9) : 0,
        (flags & IGNORABLE) != 0,
        body);
  }

  /** A transaction that MySQL has compressed is fields up to a zero, and then its events. */
  private void unpack(byte[] payload) throws IOException {
    ByteArrayInputStream fields = new ByteArrayInputStream(payload);
    boolean compressed = false;
    for (int field = fields.readPackedInteger(); field != 0; field = fields.readPackedInteger()) {
      byte[] value = fields.read(fields.readPackedInteger());
      compressed |= field == COMPRESSION_FIELD && value[0] == 0;
    }
    InputStream packed =
        new java.io.ByteArrayInputStream(
            payload, payload.length - fields.available(), payload.length);
    try (InputStream in = compressed ? new ZstdInputStream(packed) : packed) {
      for (byte[] header = in.readNBytes(HEADER_BYTES);
          header.length > 0;
          header = in.readNBytes(HEADER_BYTES)) {
        offer(event(header, in.readNBytes(bodyLength(header)), false));
      }
    }
  }

  private static int weight(BinlogEvent event) {
    return Math.min(event.body().length, QUEUE_BYTES - EVENT_OVERHEAD) + EVENT_OVERHEAD;
  }

  private void offer(BinlogEvent event) throws IOException {
    try {
      while (!room.tryAcquire(weight(event), 50, TimeUnit.MILLISECONDS)) {
        if (closed) {
          return;
        }
      }
      queue.add(event);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  /** The next event, or null if none came in that time. */
  @Nullable BinlogEvent next(Duration wait) throws InterruptedException {
    BinlogEvent event = queue.poll(wait.toNanos(), TimeUnit.NANOSECONDS);
    if (event != null) {
      room.release(weight(event));
    }
    return event;
  }

  boolean isDisconnected() {
    return disconnected;
  }

  void close() {
    closed = true;
  }
}
