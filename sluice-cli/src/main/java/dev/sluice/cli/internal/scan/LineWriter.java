package dev.sluice.cli.internal.scan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.BatchEncoder;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ColumnBatch;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.internal.text.ValueJson;
import java.io.IOException;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Writes rows as lines of CSV or JSON, a column at a time where it can. For one thread. */
final class LineWriter {
  private final FieldWriter[] fields;
  private final int[] positions;
  private final byte[] end;
  private final BatchEncoder runs;
  private final Buffer field = new Buffer(0);

  LineWriter(Schema schema, boolean json) throws IOException {
    this.fields = new FieldWriter[schema.columns().size()];
    for (int at = 0; at < fields.length; at++) {
      NestedField column = schema.columns().get(at);
      String separator = at > 0 ? "," : json ? "{" : "";
      fields[at] =
          new FieldWriter(
              column.type(),
              json,
              json ? separator + ValueJson.text(column.name()) + ":" : separator);
    }
    this.positions = IntStream.range(0, fields.length).toArray();
    this.end = (json ? "}\n" : "\n").getBytes(UTF_8);
    this.runs = new BatchEncoder(this::put, fields.length, BatchEncoder.LONGEST_FIELD, end);
  }

  private int put(int column, byte[] data, int cell, byte[] text, int at) {
    if (Cells.end(data, cell) - cell > BatchEncoder.LONGEST_FIELD) {
      return -1;
    }
    field.clear();
    fields[column].add(data, cell, field);
    if (field.size() > BatchEncoder.LONGEST_FIELD) {
      return -1;
    }
    Bytes.copyPadded(field.array(), 0, text, at, field.size());
    return at + field.size();
  }

  /** Adds the current row and perhaps some that follow it, and moves to the last of them. */
  void add(FileRows rows, Buffer out) {
    ColumnBatch run = rows.batch();
    int count =
        run == null ? 0 : runs.encode(run, positions, Long.MAX_VALUE, out, Integer.MAX_VALUE);
    if (count == 0) {
      RowView row = rows.cells();
      for (int column = 0; column < fields.length; column++) {
        fields[column].add(row.data(column), row.cell(column), out);
      }
      out.add(end, 0, end.length);
    }
    for (int done = 1; done < count; done++) {
      rows.next();
    }
  }
}
