package dev.sluice.verify.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.verify.Copy;
import dev.sluice.verify.SourceDatabase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A source's table. A column that it has dropped stays in the lake, and is not compared. */
public record SourceCopy(SourceDatabase database, String table) implements Copy {
  @Override
  public List<NestedField> columnsOf(Schema schema) throws IOException {
    ColumnNames names = ColumnNames.of(schema);
    List<NestedField> columns = new ArrayList<>();
    for (String column : database.columnsOf(table)) {
      if (names.find(column) < 0) {
        throw new SluiceException(
            ErrorCode.TABLE_MISMATCH,
            "The source has the column %s, and the lake does not. Ingest, and then verify."
                .formatted(ValueText.quote(column)));
      }
      columns.add(schema.columns().get(names.find(column)));
    }
    return columns;
  }

  @Override
  public void read(List<NestedField> columns, Consumer<List<@Nullable Object>> rows)
      throws IOException {
    database.read(table, columns, rows);
  }
}
