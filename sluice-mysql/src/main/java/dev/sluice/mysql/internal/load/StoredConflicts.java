package dev.sluice.mysql.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.load.Conflict;
import dev.sluice.load.internal.history.ConflictRecord;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlBatch;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.io.CloseableIterable;

/**
 * A table's rows in {@code _sluice_conflicts}, which is in the same database. Each is a {@link
 * ConflictRecord}.
 */
final class StoredConflicts {
  private static final String NAME = "_sluice_conflicts";
  private static final int PER_PAGE = 50;

  private final ServerTable table;
  private final long load;
  private final SqlBatch inserts;
  private long count;

  /** Writes those of the load with this number. They count once that has its row. */
  StoredConflicts(ServerTable table, long load) {
    this.table = table;
    this.load = load;
    this.inserts = SqlBatch.ownRows(table.connection(), table.beside(NAME));
  }

  /** Removes those of the loads from this number on. */
  static void prepare(ServerTable table, long first) throws IOException {
    table.createBeside(
        NAME,
        "table_name VARBINARY(256), load_number BIGINT, conflict_number BIGINT, conflict_json"
            + " LONGTEXT NOT NULL, PRIMARY KEY (table_name, load_number, conflict_number)");
    StoredLoads.forget(table, NAME, first);
  }

  void add(ConflictRecord conflict) {
    inserts.add(
        "(%s,%d,%d,%s)"
            .formatted(table.key(), load, ++count, SqlText.string(Json.text(conflict)))
            .getBytes(UTF_8));
  }

  void flush() {
    inserts.flush();
  }

  /** Takes the table's connection over. */
  static CloseableIterable<Conflict> read(ServerTable table) throws IOException {
    try (Closer undo = new Closer()) {
      undo.add(table.connection());
      if (table.definition().isEmpty()) {
        throw new SluiceException(
            ErrorCode.TABLE_NOT_FOUND, "The server has no table " + table + ". Check the name.");
      }
      long next = new StoredLoads(table).nextNumber();
      Iterable<Conflict> conflicts =
          () ->
              Stream.iterate(
                      page(table, next, List.of("0", "0")),
                      page -> !page.isEmpty(),
                      page -> page(table, next, page.get(page.size() - 1)))
                  .flatMap(List::stream)
                  .<Conflict>map(
                      row ->
                          Failures.explaining(
                              () -> Json.read(row.get(2).getBytes(UTF_8), ConflictRecord.class)))
                  .iterator();
      return CloseableIterable.combine(conflicts, undo.transfer());
    }
  }

  private static List<List<String>> page(ServerTable table, long nextLoad, List<String> after) {
    return Failures.explaining(
        () ->
            table
                .connection()
                .queryIfThere(
                    "SELECT load_number, conflict_number, conflict_json FROM %s WHERE table_name = %s AND load_number < %d AND (load_number > %d OR (load_number = %4$d AND conflict_number > %5$d)) ORDER BY load_number, conflict_number LIMIT %6$d"
                        .formatted(
                            table.beside(NAME),
                            table.key(),
                            nextLoad,
                            Long.parseLong(after.get(0)),
                            Long.parseLong(after.get(1)),
                            PER_PAGE)));
  }
}
