package dev.sluice.mysql.internal.source;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.sluice.cdc.LogEntry.Kind;
import dev.sluice.cdc.Oversized;
import dev.sluice.cdc.Row;
import dev.sluice.cells.Buffer;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The rows of one event. Each list is empty, or has a row for each change. */
final class RowImages {
  /** The number of the table, and flags. */
  static final int PREFIX_BYTES = 8;

  private final List<Row> before = new ArrayList<>();
  private final List<Row> after = new ArrayList<>();

  private final int[] forms;

  /** What has been read of the event, less the values that were passed over. */
  private final Buffer bytes;

  private final InputStream rest;
  private int at;

  private RowImages(int[] forms, Buffer bytes, InputStream rest) {
    this.forms = forms;
    this.bytes = bytes;
    this.rest = rest;
  }

  /** Null unless the event has whole rows, in a form that can be read. */
  static @Nullable RowImages read(TableMap map, BinlogEvent event) throws IOException {
    if (event.rows() != null || !EventType.isRowMutation(event.type())) {
      return event.rows();
    }
    Buffer bytes = new Buffer(event.body().length);
    bytes.add(event.body(), PREFIX_BYTES, event.body().length - PREFIX_BYTES);
    return new RowImages(map.forms(), bytes, InputStream.nullInputStream()).readAll(event.type());
  }

  /**
   * The same for an event that is too large to hold. It passes over values that are {@link
   * Oversized}.
   *
   * @param rest the event after its prefix
   */
  static @Nullable RowImages read(TableMap map, EventType type, EventBody rest) throws IOException {
    return new RowImages(map.forms(), new Buffer(0), rest).readAll(type);
  }

  private @Nullable RowImages readAll(EventType type) throws IOException {
    if (type == EventType.EXT_WRITE_ROWS
        || type == EventType.EXT_UPDATE_ROWS
        || type == EventType.EXT_DELETE_ROWS) {
      // The length of the extra data counts itself.
      take(number(Short.BYTES) - Short.BYTES);
    }
    int count = number(1);
    if ((count < 251 ? count : number(count - 250)) != forms.length
        || !hasAllColumns()
        || (EventType.isUpdate(type) && !hasAllColumns())) {
      return null;
    }
    while (at < bytes.size() || rest.available() > 0) {
      if (!EventType.isWrite(type)) {
        before.add(row());
      }
      if (!EventType.isDelete(type)) {
        after.add(row());
      }
    }
    before.forEach(row -> row.setData(bytes.array()));
    after.forEach(row -> row.setData(bytes.array()));
    return this;
  }

  /** Moves past so many bytes, and returns where they start. */
  private int take(int length) throws IOException {
    int missing = at + length - bytes.size();
    if (missing > 0) {
      if (missing > rest.available()) {
        throw new EOFException("its rows are cut short");
      }
      rest.readNBytes(bytes.ensure(missing), bytes.size(), missing);
      bytes.resize(at + length);
    }
    at += length;
    return at - length;
  }

  private int number(int length) throws IOException {
    int from = take(length);
    return Math.toIntExact(LogForm.littleEndian(bytes.array(), from, at));
  }

  private boolean isSet(int bitmap, int column) {
    return (bytes.array()[bitmap + (column >> 3)] >> (column & 7) & 1) != 0;
  }

  private boolean hasAllColumns() throws IOException {
    int bitmap = take((forms.length + 7) / 8);
    return IntStream.range(0, forms.length).allMatch(column -> isSet(bitmap, column));
  }

  private Row row() throws IOException {
    Row row = new Row(bytes.array(), forms);
    int nulls = take((forms.length + 7) / 8);
    for (int column = 0; column < forms.length; column++) {
      if (isSet(nulls, column)) {
        row.setNull(column);
        continue;
      }
      ColumnType type = LogForm.type(forms[column]);
      int detail = LogForm.detail(forms[column]);
      int length = LogForm.isSized(type) ? number(detail) : LogForm.size(type, detail);
      if (at == bytes.size() && Oversized.VALUE.standsFor(length, at - nulls)) {
        rest.skipNBytes(length);
        row.setOversized(column);
      } else {
        int from = take(length);
        row.set(column, from, at);
      }
    }
    return row;
  }

  int columns() {
    return forms.length;
  }

  int size() {
    return Math.max(before.size(), after.size());
  }

  long bytes() {
    return bytes.array().length;
  }

  Kind kind() {
    return before.isEmpty() ? Kind.INSERT : after.isEmpty() ? Kind.DELETE : Kind.UPDATE;
  }

  Row before(int change) {
    return before.isEmpty() ? Row.NONE : before.get(change);
  }

  Row after(int change) {
    return after.isEmpty() ? Row.NONE : after.get(change);
  }
}
