package dev.sluice.internal.row;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.SortField;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.UnknownTransform;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Writes bytes that compare as a table's sort order compares rows. For one thread. */
public final class SortKeyEncoder {
  /** Rows that agree this far may be in any order. */
  public static final int LONGEST = 16 << 10;

  private final List<Field> fields = new ArrayList<>();
  private final Buffer transformed = new Buffer(0);

  /**
   * @param path the position of the column, and of each field within it
   * @param transform null for the identity
   */
  private record Field(
      List<Integer> path,
      Type source,
      @Nullable Function<Object, Object> transform,
      Type result,
      SortField order) {}

  /** The order is one that {@link #orderOf} gave. */
  public SortKeyEncoder(Schema schema, SortOrder order) {
    for (SortField field : order.fields()) {
      Type source = schema.findType(field.sourceId());
      Transform<Object, Object> transform = field.transform();
      fields.add(
          new Field(
              path(schema.asStruct(), field.sourceId()),
              source,
              transform.isIdentity() ? null : transform.bind(source),
              transform.getResultType(source),
              field));
    }
  }

  /** The table's order, or none if it has a field that Sluice cannot compute. */
  public static SortOrder orderOf(Table table) {
    boolean known =
        table.sortOrder().fields().stream()
            .allMatch(
                field ->
                    !(field.transform() instanceof UnknownTransform)
                        && !path(table.schema().asStruct(), field.sourceId()).isEmpty());
    return known ? table.sortOrder() : SortOrder.unsorted();
  }

  private static List<Integer> path(Types.StructType struct, int id) {
    for (int position = 0; position < struct.fields().size(); position++) {
      NestedField field = struct.fields().get(position);
      List<Integer> inner =
          field.type().isStructType() ? path(field.type().asStructType(), id) : List.of();
      if (field.fieldId() == id || !inner.isEmpty()) {
        return Stream.concat(Stream.of(position), inner.stream()).toList();
      }
    }
    return List.of();
  }

  /** Adds the key of the row that starts at this cell. Returns false if it had to be cut short. */
  public boolean add(byte[] row, int firstCell, Buffer key) {
    int most = key.size() + LONGEST;
    for (Field field : fields) {
      byte[] data = row;
      int cell = find(field.path, row, firstCell);
      if (field.transform != null && !Cells.isNull(row, cell)) {
        transformed.clear();
        Values.add(
            transformed,
            field.result,
            field.transform.apply(requireNonNull(Values.read(field.source, row, cell))));
        data = transformed.array();
        cell = 0;
      }
      if (Cells.isNull(data, cell)) {
        key.add(field.order.nullOrder() == NullOrder.NULLS_FIRST ? 0 : 2);
        continue;
      }
      key.add(1);
      int start = key.size();
      addValue(field.result, data, cell, key);
      if (field.order.direction() == SortDirection.DESC) {
        for (int at = start; at < key.size(); at++) {
          key.array()[at] = (byte) ~key.array()[at];
        }
      }
      if (key.size() > most) {
        key.resize(most);
        return false;
      }
    }
    return true;
  }

  /** The cell at the end of the path, or the first NULL on the way. */
  private static int find(List<Integer> path, byte[] row, int firstCell) {
    int cell = firstCell;
    for (int depth = 0; depth < path.size(); depth++) {
      if (depth > 0) {
        if (Cells.isNull(row, cell)) {
          break;
        }
        cell = Cells.payload(row, cell);
      }
      for (int left = path.get(depth); left > 0; left--) {
        cell = Cells.end(row, cell);
      }
    }
    return cell;
  }

  private static void addValue(Type type, byte[] data, int cell, Buffer key) {
    Storage storage = Storage.of(type);
    if (storage.isNumber()) {
      long number = Cells.number(data, cell);
      // The bits of a negative float rise as it falls.
      boolean backwards = number < 0 && (storage == Storage.FLOAT || storage == Storage.DOUBLE);
      key.addLongBig(backwards ? ~number : number ^ Long.MIN_VALUE);
      return;
    }
    int from = Cells.payload(data, cell);
    int to = Math.min(Cells.end(data, cell), from + LONGEST);
    for (int at = from; at < to; at++) {
      int value = at == from && type instanceof Types.DecimalType ? data[at] ^ 0x80 : data[at];
      key.add(value);
      // Two zeros end the value, so one within it is marked.
      if ((byte) value == 0) {
        key.add(1);
      }
    }
    key.add(0);
    key.add(0);
  }
}
