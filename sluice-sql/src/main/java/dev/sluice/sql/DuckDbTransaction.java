package dev.sluice.sql;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.changes.ChangeRows;
import dev.sluice.deliver.Acknowledgement;
import dev.sluice.deliver.Chunk;
import dev.sluice.deliver.Receipt;
import dev.sluice.deliver.TableSink;
import dev.sluice.deliver.Window;
import dev.sluice.internal.columns.ColumnMap;
import dev.sluice.internal.row.CellSource;
import dev.sluice.internal.row.RowView;
import dev.sluice.internal.text.ValueText;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import org.duckdb.DuckDBAppender;

/** One window: its DDL, its rows and its cursor commit together, or not at all. */
final class DuckDbTransaction implements TableSink.WindowWriter {
  private static final String CHANGES = "sluice_changes";
  private static final String IS_DELETE = "\"sluice is delete\"";

  private final DuckDbTable table;
  private final DuckDbConnection connection;
  private final Window window;
  private final List<DuckDbColumn> columns;
  private final List<String> key;
  private final ColumnMap map;

  /** Whether rows go to a temporary table first, to replace others or to find their columns. */
  private final boolean staged;

  private boolean open = true;

  /** The transaction has begun. */
  DuckDbTransaction(DuckDbTable table, Window window, DuckDbLayout layout) {
    this.table = table;
    this.connection = table.connection();
    this.window = window;
    this.columns = DuckDbColumn.of(window.schema());
    this.key =
        window.key().stream()
            .map(id -> DuckDbConnection.quote(window.schema().findColumnName(id)))
            .toList();
    this.map = layout.map();
    layout.statements().forEach(connection::execute);
    boolean startsEmpty = window.kind() == Window.Kind.FIRST || window.kind() == Window.Kind.RELOAD;
    this.staged =
        (!key.isEmpty() && !(startsEmpty && window.streams()))
            || !List.copyOf(table.columns().keySet())
                .equals(columns.stream().map(column -> column.field().name()).toList());
    if (staged) {
      connection.execute(
          "CREATE TEMPORARY TABLE "
              + CHANGES
              + columns.stream()
                  .map(DuckDbColumn::definition)
                  .collect(Collectors.joining(", ", " (", ", " + IS_DELETE + " BOOLEAN)")));
    }
  }

  @Override
  public int parallelism() {
    return 1;
  }

  @Override
  public Receipt send(Chunk chunk) throws IOException {
    long count = 0;
    try (DuckDBAppender appender =
            staged
                ? connection.newAppender("temp", "main", CHANGES)
                : connection.newAppender(DuckDbConnection.CATALOG, table.schema(), table.name());
        ChangeRows rows = chunk.rows()) {
      for (; rows.next(); count++) {
        if (rows.isDelete() && key.isEmpty()) {
          throw new IllegalStateException("A window in append mode has a delete");
        }
        RowView row = ((CellSource) rows).cells();
        appender.beginRow();
        for (DuckDbColumn column : columns) {
          column.append(appender, row);
        }
        if (staged) {
          appender.append(rows.isDelete());
        }
        appender.endRow();
      }
      // Closing would flush too, but keep quiet about a failure.
      appender.flush();
    } catch (SQLException e) {
      throw connection.failure(e);
    }
    return Receipt.of(count);
  }

  @Override
  public void commit(Acknowledgement acknowledgement) {
    acknowledgement.checkIsFor(window);
    if (!key.isEmpty() && window.streams()) {
      checkUnique(staged ? "temp." + CHANGES : table.qualifiedName());
    }
    if (staged) {
      applyChanges();
    }
    table.write(new DuckDbTable.Kept(acknowledgement.cursor(), table.countRows(), map));
    // A commit that fails has ended the transaction too.
    open = false;
    connection.execute("COMMIT");
  }

  private void checkUnique(String rows) {
    List<List<String>> repeated =
        connection.query(
            "SELECT %1$s FROM %2$s GROUP BY %1$s HAVING count(*) > 1 LIMIT 1"
                .formatted(String.join(", ", key), rows));
    if (!repeated.isEmpty()) {
      throw new SluiceException(
          ErrorCode.DUPLICATE_KEY,
          "The table has two rows whose key %s is %s, so there is no one row to keep for it. Remove one of them, or name a --key that is unique."
              .formatted(key, repeated.get(0).stream().map(ValueText::quote).toList()));
    }
  }

  private void applyChanges() {
    if (!key.isEmpty()) {
      connection.execute(
          "DELETE FROM "
              + table.qualifiedName()
              + " AS kept USING temp."
              + CHANGES
              + " AS changed WHERE "
              + key.stream()
                  .map(column -> "kept." + column + " IS NOT DISTINCT FROM changed." + column)
                  .collect(Collectors.joining(" AND ")));
    }
    String names = columns.stream().map(DuckDbColumn::quoted).collect(Collectors.joining(", "));
    connection.execute(
        "INSERT INTO "
            + table.qualifiedName()
            + " ("
            + names
            + ") SELECT "
            + names
            + " FROM temp."
            + CHANGES
            + " WHERE NOT "
            + IS_DELETE);
    connection.execute("DROP TABLE temp." + CHANGES);
  }

  @Override
  public void close() {
    if (open) {
      open = false;
      connection.execute("ROLLBACK");
    }
  }
}
