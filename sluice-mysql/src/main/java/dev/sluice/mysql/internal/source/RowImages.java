package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The rows of one event, decoded. Each list is empty, or has a row for each change.
 *
 * @param whole whether every row has all the columns
 */
record RowImages(
    List<Serializable[]> before, List<Serializable[]> after, int columns, boolean whole) {
  /** The number of the table, and flags. */
  static final int PREFIX_BYTES = 8;

  /**
   * A table map is a number, flags, and the two names, each with its length before and a zero
   * after.
   */
  static TableName tableOf(BinlogEvent map) {
    int databaseEnd = 9 + (map.body()[8] & 0xFF);
    return new TableName(
        map.text(9, databaseEnd),
        map.text(databaseEnd + 2, databaseEnd + 2 + (map.body()[databaseEnd + 1] & 0xFF)));
  }

  static RowImages read(BinlogEvent map, BinlogEvent event) throws IOException {
    if (event.rows() != null) {
      return event.rows();
    }
    byte[] body = event.body();
    return read(
        map, event.type(), new java.io.ByteArrayInputStream(body, PREFIX_BYTES, body.length));
  }

  /** The stream has the rest of an event, after its prefix. */
  static RowImages read(BinlogEvent map, EventType type, InputStream rest) throws IOException {
    TableMapEventData table =
        new TableMapEventDataDeserializer()
            .deserialize(new ByteArrayInputStream(withoutOptionalFields(map.body())));
    return new RowDecoder(table).read(type, new ByteArrayInputStream(rest));
  }

  /** What binlog_row_metadata adds is not needed, and differs from server to server. */
  private static byte[] withoutOptionalFields(byte[] map) throws IOException {
    ByteArrayInputStream in = new ByteArrayInputStream(map);
    in.read(8);
    in.read(in.read() + 1);
    in.read(in.read() + 1);
    int columns = in.readPackedInteger();
    in.read(columns);
    in.read(in.readPackedInteger() + (columns + 7) / 8);
    return Arrays.copyOf(map, map.length - in.available());
  }

  int size() {
    return Math.max(before.size(), after.size());
  }

  /** Whether an update changes the column in any row. */
  boolean changes(int column) {
    return IntStream.range(0, size())
        .anyMatch(row -> !Objects.deepEquals(before.get(row)[column], after.get(row)[column]));
  }
}
