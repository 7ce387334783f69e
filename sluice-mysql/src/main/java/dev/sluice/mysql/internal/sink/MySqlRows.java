package dev.sluice.mysql.internal.sink;

import dev.sluice.cells.ValueText;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads a delivered table back, as a {@link Copy} gives it. */
record MySqlRows(ServerTable table) {
  void read(List<NestedField> fields, Consumer<List<@Nullable Object>> rows) throws IOException {
    SqlTable definition =
        table.definition().orElseThrow(() -> table.refusal("is gone. Deliver with --full-reload"));
    List<SqlColumn> columns = new ArrayList<>();
    for (NestedField field : fields) {
      columns.add(
          definition
              .column(field.name())
              .orElseThrow(
                  () ->
                      table.refusal(
                          "has lost the column %s. Deliver with --full-reload"
                              .formatted(ValueText.quote(field.name())))));
    }
    table
        .connection()
        .forEach(
            columns.stream()
                .map(SqlText::selected)
                .collect(Collectors.joining(", ", "SELECT ", " FROM " + table.quoted())),
            found -> {
              List<@Nullable Object> row = new ArrayList<>(columns.size());
              for (int i = 0; i < columns.size(); i++) {
                row.add(isBytes(columns.get(i)) ? found.getBytes(i + 1) : found.getString(i + 1));
              }
              rows.accept(row);
            });
  }

  private static boolean isBytes(SqlColumn column) {
    return column.lakeType() instanceof Types.BinaryType;
  }
}
