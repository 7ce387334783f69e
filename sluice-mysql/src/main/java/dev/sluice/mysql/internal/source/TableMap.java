package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The event that says which table the rows after it are of, and how their values are written. It is
 * a number, flags, and the two names, each with its length before and a zero after. Then come the
 * columns.
 */
final class TableMap {
  final BinlogEvent event;
  final TableName name;
  private int @Nullable [] forms;

  TableMap(BinlogEvent event) {
    this.event = event;
    int databaseEnd = 9 + (event.body()[8] & 0xFF);
    this.name =
        new TableName(
            event.text(9, databaseEnd),
            event.text(databaseEnd + 2, databaseEnd + 2 + (event.body()[databaseEnd + 1] & 0xFF)));
  }

  /** Each column's {@link LogForm}. */
  int[] forms() throws IOException {
    if (forms == null) {
      TableMapEventData table =
          new TableMapEventDataDeserializer()
              .deserialize(new ByteArrayInputStream(withoutOptionalFields(event.body())));
      int[] read = new int[table.getColumnTypes().length];
      for (int i = 0; i < read.length; i++) {
        read[i] = LogForm.of(table.getColumnTypes()[i] & 0xFF, table.getColumnMetadata()[i]);
      }
      forms = read;
    }
    return forms;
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
}
