package dev.sluice.capture.internal.mysql;

import com.github.shyiko.mysql.binlog.event.DeleteRowsEventData;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.UpdateRowsEventData;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.debezium.config.CommonConnectorConfig.EventProcessingFailureHandlingMode;
import io.debezium.connector.binlog.event.RowDeserializers;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * The rows of one event, decoded by Debezium. Each list is empty, or has a row for each change.
 *
 * @param whole whether every row has all the columns
 */
record RowImages(
    List<Serializable[]> before, List<Serializable[]> after, int columns, boolean whole) {
  private static final EventProcessingFailureHandlingMode FAIL =
      EventProcessingFailureHandlingMode.FAIL;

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

  static RowImages read(BinlogEvent map, BinlogEvent rows) throws IOException {
    TableMapEventData table =
        new TableMapEventDataDeserializer()
            .deserialize(new ByteArrayInputStream(withoutOptionalFields(map.body())));
    Map<Long, TableMapEventData> tables = Map.of(table.getTableId(), table);
    int columns = table.getColumnTypes().length;
    EventType type = rows.type();
    boolean extended =
        type == EventType.EXT_WRITE_ROWS
            || type == EventType.EXT_UPDATE_ROWS
            || type == EventType.EXT_DELETE_ROWS;
    ByteArrayInputStream in = new ByteArrayInputStream(rows.body());
    if (EventType.isWrite(type)) {
      WriteRowsEventData data =
          new RowDeserializers.WriteRowsDeserializer(tables, FAIL, true)
              .setMayContainExtraInformation(extended)
              .deserialize(in);
      return new RowImages(
          List.of(), data.getRows(), columns, data.getIncludedColumns().cardinality() == columns);
    } else if (EventType.isDelete(type)) {
      DeleteRowsEventData data =
          new RowDeserializers.DeleteRowsDeserializer(tables, FAIL, true)
              .setMayContainExtraInformation(extended)
              .deserialize(in);
      return new RowImages(
          data.getRows(), List.of(), columns, data.getIncludedColumns().cardinality() == columns);
    }
    UpdateRowsEventData data =
        new RowDeserializers.UpdateRowsDeserializer(tables, FAIL, true)
            .setMayContainExtraInformation(extended)
            .deserialize(in);
    return new RowImages(
        data.getRows().stream().map(Map.Entry::getKey).toList(),
        data.getRows().stream().map(Map.Entry::getValue).toList(),
        columns,
        data.getIncludedColumns().cardinality() == columns
            && data.getIncludedColumnsBeforeUpdate().cardinality() == columns);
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
