package dev.sluice.mysql.internal.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.connector.Json;
import dev.sluice.load.internal.history.LoadRecord;
import dev.sluice.load.internal.history.Loads;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A table's rows in {@code _sluice_loads}, which is in the same database: one for each load,
 * numbered from 1.
 */
final class StoredLoads implements Loads {
  private static final String NAME = "_sluice_loads";

  private final ServerTable table;
  private final long last;
  private final @Nullable LoadState latest;

  /** Whether the table has been emptied or made anew since, so that no load counts any more. */
  private final boolean undone;

  StoredLoads(ServerTable table) throws IOException {
    this.table = table;
    List<List<String>> found =
        table
            .connection()
            .queryIfThere(
                "SELECT load_number, state_json FROM %s WHERE table_name = %s ORDER BY load_number DESC LIMIT 1"
                    .formatted(table.beside(NAME), table.key()));
    this.last = found.isEmpty() ? 0 : Long.parseLong(found.get(0).get(0));
    this.latest = found.isEmpty() ? null : state(found.get(0).get(1));
    this.undone =
        latest != null && (latest.stored() > 0 || latest.expected().rows() > 0) && !table.hasRows();
  }

  private static LoadState state(String json) throws IOException {
    return Json.readVersioned(json.getBytes(UTF_8), LoadState.class, LoadState.FORMAT, NAME);
  }

  Optional<LoadState> latest() {
    return Optional.ofNullable(latest).filter(state -> !undone);
  }

  /** The load that was stopped part way, if the latest was. */
  Optional<LoadState> unfinished() {
    return Optional.ofNullable(latest)
        .filter(state -> !state.done() && !undone && state.lastRow() > 0);
  }

  @Override
  public void visitNewestFirst(Predicate<LoadRecord> visitor) throws IOException {
    boolean wanted = !undone;
    for (long number = last; wanted && number > 0; number--) {
      for (List<String> row :
          table
              .connection()
              .query(
                  "SELECT state_json, record_json FROM %s WHERE %s"
                      .formatted(table.beside(NAME), is(number)))) {
        wanted =
            !state(row.get(0)).done()
                || visitor.test(Json.read(row.get(1).getBytes(UTF_8), LoadRecord.class));
      }
    }
  }

  private String is(long number) {
    return "table_name = %s AND load_number = %d".formatted(table.key(), number);
  }

  long lastNumber() {
    return last;
  }

  long nextNumber() {
    return last + 1;
  }

  /** Makes ready for a new load, and forgets those that left nothing. */
  void prepare() throws IOException {
    table.createBeside(
        NAME,
        "table_name VARBINARY(256), load_number BIGINT, record_json LONGTEXT NOT NULL, state_json"
            + " TEXT NOT NULL, PRIMARY KEY (table_name, load_number)");
    long first =
        undone ? 0 : latest != null && !latest.done() && latest.lastRow() == 0 ? last : last + 1;
    StoredConflicts.prepare(table, first);
    forget(table, NAME, first);
  }

  /** Removes the loads from this number on from one of Sluice's own tables. */
  static void forget(ServerTable table, String own, long first) {
    table
        .connection()
        .execute(
            "DELETE FROM %s WHERE table_name = %s AND load_number >= %d"
                .formatted(table.beside(own), table.key(), first));
  }

  void begin(LoadRecord load, LoadState state) {
    table
        .connection()
        .execute(
            "INSERT INTO %s VALUES (%s, %d, %s, %s)"
                .formatted(
                    table.beside(NAME),
                    table.key(),
                    nextNumber(),
                    SqlText.string(Json.text(load)),
                    SqlText.string(Json.text(state))));
  }

  /** Fails unless the stored state is still the one that the caller knows. */
  void advance(long number, LoadState from, LoadState to) {
    if (table
            .connection()
            .execute(
                "UPDATE %s SET state_json = %s WHERE %s AND state_json = %s"
                    .formatted(
                        table.beside(NAME),
                        SqlText.string(Json.text(to)),
                        is(number),
                        SqlText.string(Json.text(from))))
        != 1) {
      throw new SluiceException(
          ErrorCode.TARGET_FAILED,
          "Another load is at work on " + table + ". Run again when it is done.");
    }
  }
}
