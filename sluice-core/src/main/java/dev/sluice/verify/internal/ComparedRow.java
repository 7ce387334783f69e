package dev.sluice.verify.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.Records;
import dev.sluice.cells.RowText;
import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.io.Bytes;
import dev.sluice.sort.Slice;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A row of either side, as bytes that are equal exactly when the values are. Each column is a form
 * and a cell. For one thread, and for one row after another.
 */
final class ComparedRow {
  private static final int VALUE = 0;
  private static final int NESTED = 1;

  /** The text of a value that the column's type cannot hold, and so the lake cannot have. */
  private static final int FOREIGN = 2;

  private static final int COLUMNS_WITHOUT_KEY = 4;

  final Buffer bytes = new Buffer(0);
  private final Buffer keyBytes = new Buffer(0);
  private final List<NestedField> columns;
  private final Type[] types;

  /** Whether equal values of a column have equal cells. */
  private final boolean[] asStored;

  private final int[] inLake;
  private final int[] inCopy;
  private final int[] key;
  private final int[] starts;
  private final Scalars scalars;
  private final NestedText nested;

  /** The columns are some of the schema's, the key's among them. */
  ComparedRow(Schema schema, List<NestedField> columns, List<Integer> keyIds) {
    this(schema, columns, keyIds, new Scalars(false));
  }

  ComparedRow(Schema schema, List<NestedField> columns, List<Integer> keyIds, Scalars scalars) {
    this.scalars = scalars;
    this.nested = new NestedText(scalars);
    this.columns = columns;
    this.types = columns.stream().map(NestedField::type).toArray(Type[]::new);
    this.asStored = new boolean[types.length];
    for (int i = 0; i < types.length; i++) {
      asStored[i] =
          types[i].isPrimitiveType()
              && !(types[i] instanceof Types.FloatType || types[i] instanceof Types.DoubleType);
    }
    this.inLake = columns.stream().mapToInt(schema.columns()::indexOf).toArray();
    this.inCopy = IntStream.range(0, columns.size()).toArray();
    this.key = keyIds.stream().mapToInt(id -> columns.indexOf(schema.findField(id))).toArray();
    this.starts = new int[columns.size() + 1];
  }

  ComparedRow setFromLake(RowView row) {
    return set(row, inLake);
  }

  /** The row has just the compared columns. */
  ComparedRow setFromCopy(RowView row) {
    return set(row, inCopy);
  }

  private ComparedRow set(RowView row, int[] places) {
    byte[] out = bytes.array();
    int at = 0;
    for (int i = 0; i < places.length; i++) {
      byte[] data = row.data(places[i]);
      int cell = row.cell(places[i]);
      int length = Cells.end(data, cell) - cell;
      if (asStored[i] && length < out.length - Bytes.PADDING - at) {
        out[at] = VALUE;
        Bytes.copyPadded(data, cell, out, at + 1, length);
        at += 1 + length;
      } else {
        bytes.resize(at);
        add(i, data, cell);
        out = bytes.array();
        at = bytes.size();
      }
      starts[i + 1] = at;
    }
    bytes.resize(at);
    return this;
  }

  private void add(int column, byte[] data, int cell) {
    if (asStored[column]) {
      bytes.add(VALUE);
      Cells.addCell(bytes, data, cell);
    } else {
      add(types[column], Records.read(types[column], data, cell));
    }
  }

  ComparedRow setFromCopy(List<@Nullable Object> values) {
    bytes.clear();
    for (int i = 0; i < inLake.length; i++) {
      add(types[i], values.get(i));
      starts[i + 1] = bytes.size();
    }
    return this;
  }

  /** Takes what {@link #bytes} once held. */
  void set(Slice stored) {
    bytes.set(stored.array(), stored.offset(), stored.length());
    for (int i = 0; i < inLake.length; i++) {
      starts[i + 1] = Cells.end(bytes.array(), starts[i] + 1);
    }
  }

  private void add(Type type, @Nullable Object value) {
    int start = bytes.size();
    bytes.add(VALUE);
    if (value == null) {
      Cells.addNull(bytes);
    } else if (!type.isPrimitiveType() || !scalars.add(type, value, bytes)) {
      Optional<String> text = type.isPrimitiveType() ? Optional.empty() : nested.of(type, value);
      bytes.array()[start] = (byte) (text.isPresent() ? NESTED : FOREIGN);
      Cells.addBytes(bytes, text.orElseGet(() -> ValueText.of(value)).getBytes(UTF_8));
    }
  }

  /** With no key, all of the row. */
  Buffer key() {
    keyBytes.clear();
    for (int column : key) {
      keyBytes.add(bytes.array()[starts[column]]);
      Cells.addCell(keyBytes, bytes.array(), starts[column] + 1);
    }
    return key.length == 0 ? bytes : keyBytes;
  }

  /** Writes a row of the lake's schema with only the key. False if the lake cannot have the key. */
  boolean addKeyRow(int width, Buffer out) {
    RowView row = new RowView(width);
    for (int column : key) {
      row.set(inLake[column], bytes.array(), starts[column] + 1);
    }
    row.addCells(out);
    return Arrays.stream(key).allMatch(column -> bytes.array()[starts[column]] == VALUE);
  }

  String identify() {
    return (key.length > 0
            ? Arrays.stream(key)
            : IntStream.range(0, columns.size()).limit(COLUMNS_WITHOUT_KEY))
        .mapToObj(i -> ValueText.printable(columns.get(i).name()) + "=" + show(i))
        .collect(Collectors.joining(", "));
  }

  /**
   * Names the first column in which a row of the copy differs from this one. Empty if none does.
   */
  String differenceFrom(ComparedRow copy) {
    return IntStream.range(0, columns.size())
        .filter(
            i ->
                !Arrays.equals(
                    bytes.array(),
                    starts[i],
                    starts[i + 1],
                    copy.bytes.array(),
                    copy.starts[i],
                    copy.starts[i + 1]))
        .mapToObj(
            i ->
                "%s is %s, and in the lake %s"
                    .formatted(ValueText.printable(columns.get(i).name()), copy.show(i), show(i)))
        .findFirst()
        .orElse("");
  }

  private String show(int column) {
    return RowText.value(
        bytes.array()[starts[column]] == VALUE
            ? columns.get(column).type()
            : Types.StringType.get(),
        bytes.array(),
        starts[column] + 1);
  }
}
