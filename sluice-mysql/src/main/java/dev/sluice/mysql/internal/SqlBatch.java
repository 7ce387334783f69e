package dev.sluice.mysql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Ascii;
import dev.sluice.cells.Buffer;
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
  private static final int MOST_BYTES = 256 << 10;

  private final MySqlConnection connection;
  private final String start;
  private final String between;
  private final String end;
  private final @Nullable String load;
  private Buffer text = new Buffer(0);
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

  /** Takes conditions that have no OR in them. */
  public static SqlBatch deletes(ServerTable table) {
    return new SqlBatch(
        table.connection(), "DELETE FROM " + table.quoted() + " WHERE ", " OR ", "", null);
  }

  /** The most bytes in a part. */
  public long longestPart() {
    return connection.longestStatement() - 3L * (start.length() + end.length());
  }

  /** Takes a part in UTF-8, and may run those before it. */
  public void add(byte[] part) {
    if (isFullFor(part.length)) {
      flush();
    }
    append(part, part.length);
  }

  /** The same, but the server works on those parts while the caller makes the next. */
  public void add(Buffer part, WriteBehind behind) throws IOException {
    if (isFullFor(part.size()) && parts > 0) {
      behind.start(take()::run);
    }
    append(part.array(), part.size());
  }

  private void append(byte[] part, int length) {
    Ascii.add(parts++ == 0 ? "" : between, text);
    text.add(part, 0, length);
  }

  private boolean isFullFor(int length) {
    return parts == MOST_PARTS
        || text.size() + between.length() + length > Math.min(MOST_BYTES, longestPart());
  }

  /** Returns what runs the parts so far. */
  private Runnable take() {
    Buffer all = text;
    int count = parts;
    text = new Buffer(Math.min(all.size(), MOST_BYTES));
    parts = 0;
    return () ->
        changed +=
            load != null && connection.localLoads.store(load, all, count)
                ? count
                : connection.execute(start + new String(all.array(), 0, all.size(), UTF_8) + end);
  }

  /** Runs what is left, and returns how many rows all of its statements have changed. */
  public long flush() {
    if (parts > 0) {
      take().run();
    }
    return changed;
  }
}
