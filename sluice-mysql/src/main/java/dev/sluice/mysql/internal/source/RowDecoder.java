package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import dev.sluice.cdc.Oversized;
import io.debezium.config.CommonConnectorConfig.EventProcessingFailureHandlingMode;
import io.debezium.connector.binlog.event.RowDeserializers;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes an event's rows as they arrive, and passes over values that are {@link Oversized}. */
final class RowDecoder extends RowDeserializers.WriteRowsDeserializer {
  private final TableMapEventData table;

  /** The bytes of the current row's large types. */
  private long kept;

  RowDecoder(TableMapEventData table) {
    super(Map.of(table.getTableId(), table), EventProcessingFailureHandlingMode.FAIL, true);
    this.table = table;
  }

  /**
   * Reads to the end of the stream.
   *
   * @param in past the table's number and the flags
   */
  RowImages read(EventType type, ByteArrayInputStream in) throws IOException {
    if (type == EventType.EXT_WRITE_ROWS
        || type == EventType.EXT_UPDATE_ROWS
        || type == EventType.EXT_DELETE_ROWS) {
      // The length of the extra data counts itself.
      in.skipNBytes(in.readInteger(Short.BYTES) - Short.BYTES);
    }
    int logged = in.readPackedInteger();
    BitSet first = in.readBitSet(logged, true);
    BitSet last = EventType.isUpdate(type) ? in.readBitSet(logged, true) : first;
    List<Serializable[]> before = new ArrayList<>();
    List<Serializable[]> after = new ArrayList<>();
    while (in.available() > 0) {
      if (!EventType.isWrite(type)) {
        before.add(row(first, in));
      }
      if (!EventType.isDelete(type)) {
        after.add(row(last, in));
      }
    }
    int columns = table.getColumnTypes().length;
    return new RowImages(
        before, after, columns, first.cardinality() == columns && last.cardinality() == columns);
  }

  private Serializable[] row(BitSet columns, ByteArrayInputStream in) throws IOException {
    kept = 0;
    return deserializeRow(table.getTableId(), columns, in);
  }

  /** For the large types, the metadata is the size of the length that comes before the value. */
  @Override
  protected @Nullable Serializable deserializeCell(
      ColumnType type, int metadata, int length, ByteArrayInputStream in) throws IOException {
    if (type != ColumnType.BLOB && type != ColumnType.JSON && type != ColumnType.GEOMETRY) {
      return super.deserializeCell(type, metadata, length, in);
    }
    int bytes = in.readInteger(metadata);
    if (Oversized.VALUE.standsFor(bytes, kept)) {
      in.skipNBytes(bytes);
      return Oversized.VALUE;
    }
    kept += bytes;
    return in.read(bytes);
  }
}
