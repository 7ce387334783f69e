package dev.sluice.cells;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Names a row in a message. */
public final class RowText {
  private static final int COLUMNS_WITHOUT_KEY = 4;

  private RowText() {}

  /** Its key, or with no key its first columns. */
  public static String identify(Schema schema, List<Integer> key, RowView row) {
    List<NestedField> columns = schema.columns();
    IntStream shown =
        key.isEmpty()
            ? IntStream.range(0, columns.size()).limit(COLUMNS_WITHOUT_KEY)
            : key.stream().mapToInt(id -> columns.indexOf(schema.findField(id)));
    return shown
        .mapToObj(
            i ->
                ValueText.printable(columns.get(i).name())
                    + "="
                    + value(columns.get(i).type(), row.data(i), row.cell(i)))
        .collect(Collectors.joining(", "));
  }

  public static String value(Type type, byte[] data, int cell) {
    Object value = Records.read(type, data, cell);
    return value == null ? "NULL" : ValueText.quote(ValueText.of(value));
  }
}
