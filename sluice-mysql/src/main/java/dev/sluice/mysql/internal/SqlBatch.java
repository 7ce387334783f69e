package dev.sluice.mysql.internal;

import dev.sluice.connector.WriteBehind;
import dev.sluice.internal.mysql.SqlColumn;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Gathers parts that follow one start, such as rows after INSERT, into statements of a bounded
 * size.
 */
public final class SqlBatch {
  private static final int MOST_PARTS = 2000;
  private static final int MOST_CHARACTERS = 256 << 10;

  private final MySqlConnection connection;
  private final String start;
  private final String between;
  private final String end;
  private final @Nullable String load;
  private StringBuilder text = new StringBuilder();
  private int parts;
  private long changed;

  private SqlBatch(
      MySqlConnection connection, String start, String between, String end, @Nullable String load) {
    this.load = load;
    this.connection = connection;
    this.start = start;
    this.between = between;
    this.end = end;
  }

  /** Takes tuples of all the columns of one of Sluice's own tables, whose name is SQL. */
  public static SqlBatch ownRows(MySqlConnection connection, String table) {
    return new SqlBatch(connection, "INSERT INTO " + table + " VALUES ", ",", "", null);
  }

  /**
   * Takes tuples, within a transaction.
   *
   * @param onDuplicate what follows them in the statement, or nothing
   */
  public static SqlBatch inserts(ServerTable table, List<SqlColumn> columns, String onDuplicate) {
    return new SqlBatch(
        table.connection(),
        "INSERT INTO %s (%s) VALUES ".formatted(table.quoted(), SqlText.names(columns)),
        ",",
        onDuplicate,
        onDuplicate.isEmpty() ? LocalLoads.statement(table, columns) : null);
  }

  /** Takes conditions. */
  public static SqlBatch deletes(ServerTable table) {
    return new SqlBatch(
        table.connection(), "DELETE FROM " + table.quoted() + " WHERE ", " OR ", "", null);
  }

  /** The most bytes in a part. */
  public long longestPart() {
    return connection.longestStatement() - 3L * (start.length() + end.length());
  }

  /** May run the parts before it. */
  public void add(String part) {
    if (isFullFor(part)) {
      flush();
    }
    text.append(parts++ == 0 ? "" : between).append(part);
  }

  /** The same, but the server works on those parts while the caller makes the next. */
  public void add(String part, WriteBehind behind) throws IOException {
    if (isFullFor(part) && parts > 0) {
      behind.start(take()::run);
    }
    add(part);
  }

  private boolean isFullFor(String part) {
    // A character takes up to three bytes.
    return parts == MOST_PARTS
        || text.length() + part.length() > Math.min(MOST_CHARACTERS, longestPart() / 3);
  }

  /** Returns what runs the parts so far. */
  private Runnable take() {
    String all = text.toString();
    int count = parts;
    text = new StringBuilder();
    parts = 0;
    return () ->
        changed +=
            load != null && connection.localLoads.store(load, all, count)
                ? count
                : connection.execute(start + all + end);
  }

  /** Runs what is left, and returns how many rows all of its statements have changed. */
  public long flush() {
    if (parts > 0) {
      take().run();
    }
    return changed;
  }
}
