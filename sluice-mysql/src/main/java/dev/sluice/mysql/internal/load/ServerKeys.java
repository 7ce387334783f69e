package dev.sluice.mysql.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.DeclaredKey;
import dev.sluice.internal.formats.RowIds;
import dev.sluice.internal.formats.TableKeys;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.row.KeyForm;
import dev.sluice.internal.row.Row;
import dev.sluice.load.OnDuplicate;
import dev.sluice.load.internal.stage.KeyEntries;
import dev.sluice.mysql.internal.SqlText;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The table's keys, as the server compares them. A row's keys are held as one cell for each part of
 * each key. Where a collation decides, the text's weight stands in for it.
 */
final class ServerKeys {
  private static final int ROWS_PER_BATCH = 500;
  private static final int BYTES_PER_BATCH = 256 << 10;

  private final TargetTable target;
  private final List<Part> parts = new ArrayList<>();
  private final Schema compared;
  private final TableKeys keys;

  /** One column of the key with this number. */
  private record Part(int key, int position, SqlColumn column, Type type, KeyForm form) {
    boolean isCollated() {
      return column.isText() && !column.collation().isExact();
    }
  }

  ServerKeys(TargetTable target) {
    this.target = target;
    List<NestedField> fields = new ArrayList<>();
    List<List<Integer>> ids = new ArrayList<>();
    List<TableKeys.Part> forms = new ArrayList<>();
    for (DeclaredKey key : target.keys()) {
      List<Integer> members =
          IntStream.rangeClosed(parts.size() + 1, parts.size() + key.columns().size())
              .boxed()
              .toList();
      for (int at = 0; at < members.size(); at++) {
        int position = target.position(key.columns().get(at));
        Part part =
            new Part(
                ids.size(),
                position,
                target.columns().get(position),
                target.types().get(position),
                key.forms().get(at));
        parts.add(part);
        fields.add(
            NestedField.optional(
                members.get(at),
                "part" + members.get(at),
                part.isCollated() ? Types.BinaryType.get() : part.type));
        if (!part.isCollated() && !part.form.equals(KeyForm.WHOLE)) {
          forms.add(
              new TableKeys.Part(
                  Set.copyOf(members), members.get(at), part.form.prefix(), part.form.padding()));
        }
      }
      ids.add(members);
    }
    this.compared = new Schema(fields);
    this.keys = new TableKeys(List.of(), ids, forms);
  }

  int count() {
    return target.keys().size();
  }

  boolean has(int column) {
    return parts.stream().anyMatch(part -> part.position == column);
  }

  /** Adds the cells of the row's keys. */
  void addCells(Row row, Buffer out) {
    parts.forEach(part -> Cells.addCell(out, row.data(), row.cell(part.position)));
  }

  /** One key's values by column, from such cells. */
  Map<String, String> values(int key, byte[] data, int first) {
    Map<String, String> values = new LinkedHashMap<>();
    int cell = first;
    for (Part part : parts) {
      if (part.key == key) {
        values.put(part.column.name(), ValueText.ofCell(part.type, data, cell));
      }
      cell = Cells.end(data, cell);
    }
    return values;
  }

  /** SQL that finds the one row with such cells, by its first key that has no NULL. */
  byte[] condition(byte[] data, int first) {
    Map<Integer, Buffer> conditions = new TreeMap<>();
    Set<Integer> withNull = new HashSet<>();
    int cell = first;
    for (Part part : parts) {
      Buffer sql = conditions.computeIfAbsent(part.key, key -> new Buffer(0));
      SqlText.addEquals(part.column, sql.size() == 0, sql);
      SqlText.addValue(part.column, part.type, data, cell, sql);
      if (Cells.isNull(data, cell)) {
        withNull.add(part.key);
      }
      cell = Cells.end(data, cell);
    }
    conditions.keySet().removeAll(withNull);
    return conditions.values().iterator().next().toByteArray();
  }

  /** Writes {@link KeyEntries}, a batch at a time. */
  final class Writer implements Closeable {
    private final KeyEntries out;
    private final Weights weights;
    private final List<Long> ids = new ArrayList<>();
    private final List<Row> rows = new ArrayList<>();
    private final Buffer noPartition = new Buffer(0);
    private int bytes;

    Writer(ExternalSorter sorter, OnDuplicate action, Weights weights) throws IOException {
      this.out = new KeyEntries(sorter.newWriter(), compared, keys, action);
      this.weights = weights;
    }

    void add(long id, Row whole) throws IOException {
      Row row = new Row(new Buffer(0), parts.size());
      addCells(whole, row.buffer());
      row.index();
      ids.add(id);
      rows.add(row);
      bytes += row.buffer().size();
      if (rows.size() == ROWS_PER_BATCH || bytes > BYTES_PER_BATCH) {
        flush();
      }
    }

    void flush() throws IOException {
      for (int at = 0; at < parts.size(); at++) {
        if (parts.get(at).isCollated()) {
          weigh(at);
        }
      }
      for (int at = 0; at < rows.size(); at++) {
        if (!out.encode(rows.get(at)) && RowIds.isInput(ids.get(at))) {
          throw new SluiceException(
              ErrorCode.LIMIT_EXCEEDED,
              "A key of "
                  + target.table()
                  + " is longer in some row than the limit of 16 KiB. Put the key on a prefix of"
                  + " its column.");
        }
        out.write(ids.get(at), noPartition);
      }
      ids.clear();
      rows.clear();
      bytes = 0;
    }

    private void weigh(int at) throws IOException {
      Part part = parts.get(at);
      List<Row> present =
          rows.stream().filter(row -> !Cells.isNull(row.data(), row.cell(at))).toList();
      List<byte[]> found =
          weights.of(
              part.column.collation(),
              present.stream()
                  .map(
                      row -> {
                        int from = Cells.payload(row.data(), row.cell(at));
                        return new String(
                            row.data(),
                            from,
                            part.form.end(
                                    row.data(), from, Cells.end(row.data(), row.cell(at)), true)
                                - from,
                            UTF_8);
                      })
                  .toList());
      for (int row = 0; row < found.size(); row++) {
        Buffer cell = new Buffer(0);
        Cells.addBytes(cell, found.get(row));
        present.get(row).replace(at, cell);
      }
    }

    @Override
    public void close() throws IOException {
      out.close();
    }
  }
}
