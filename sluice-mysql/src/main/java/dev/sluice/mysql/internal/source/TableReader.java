package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cdc.Oversized;
import dev.sluice.cdc.Reading;
import dev.sluice.cells.ValueText;
import dev.sluice.mysql.internal.MySqlLogin;
import dev.sluice.mysql.internal.SqlText;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads chunks of tables on a connection of its own, each at a known place of the log. */
final class TableReader implements AutoCloseable {
  private static final Set<Integer> TRY_AGAIN =
      Set.of(Session.LOCK_TIMEOUT, Session.NO_SUCH_TABLE, 1054, 1213, 1412);

  /** Writers queue behind a lock that is waiting, so one that failed is not soon tried again. */
  private static final long LOCK_PAUSE = Duration.ofSeconds(5).toNanos();

  private final Login login;
  private final Session control;
  private final Server server;
  private final Catalog catalog;
  private final Texts texts;
  private final SchemaHistory history;
  private final Map<String, Long> lockFailed = new HashMap<>();
  private @Nullable Session session;

  TableReader(
      Login login,
      Session control,
      Server server,
      Catalog catalog,
      Texts texts,
      SchemaHistory history) {
    this.login = login;
    this.control = control;
    this.server = server;
    this.catalog = catalog;
    this.texts = texts;
    this.history = history;
  }

  private Session session() throws SQLException {
    if (session == null) {
      session = new Session(login);
    }
    return session;
  }

  /** Does what {@link Database#read} promises. */
  @Nullable Reading read(MySqlTable table, List<String> after, int limit) throws SQLException {
    TableName name = catalog.nameOf(table);
    try {
      OptionalLong moment =
          control.isMariaDb()
              ? beginOnMariaDb()
              : beginOnMySql(name, after.isEmpty() || history.hasUnreadChanges(table.id()));
      if (moment.isPresent() && history.isBehind(table.id(), moment.getAsLong())) {
        // From here on the table cannot be altered until the transaction ends.
        session().execute("SELECT 1 FROM " + name.sql() + " LIMIT 0");
        if (catalog.isCurrent(table)) {
          Chunk chunk = new Chunk(table, after, limit, moment.getAsLong());
          history.read(table, moment.getAsLong(), after.isEmpty());
          return chunk;
        }
      }
    } catch (SQLException e) {
      if (!TRY_AGAIN.contains(e.getErrorCode())) {
        throw e;
      }
    }
    session().execute("ROLLBACK");
    return null;
  }

  Reading whole(MySqlTable table) throws SQLException {
    begin();
    return new Chunk(table, List.of(), Long.MAX_VALUE, 0);
  }

  private void begin() throws SQLException {
    session().execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  private OptionalLong beginOnMariaDb() throws SQLException {
    return OptionalLong.of(snapshotPlace().ordinal());
  }

  /** Starts a transaction, and gives the place up to which it shows the log. Only MariaDB can. */
  private Place snapshotPlace() throws SQLException {
    begin();
    Map<String, String> status =
        session().pairs("SHOW SESSION STATUS LIKE 'Binlog\\_snapshot\\_%'");
    return new Place(
        requireNonNull(status.get("binlog_snapshot_file")),
        Long.parseLong(requireNonNull(status.get("binlog_snapshot_position"))));
  }

  /** A place that is not after the moment of any later reading. */
  Place start() throws SQLException {
    if (!control.isMariaDb()) {
      return server.end();
    }
    Place place = snapshotPlace();
    session().execute("ROLLBACK");
    return place;
  }

  /** The place is exact only while no transaction that has written to the table is under way. */
  private OptionalLong beginOnMySql(TableName name, boolean exact) throws SQLException {
    if (exact && !lock(name)) {
      return OptionalLong.empty();
    }
    try {
      begin();
      return OptionalLong.of(server.end().ordinal());
    } finally {
      control.execute("UNLOCK TABLES");
    }
  }

  private boolean lock(TableName name) throws SQLException {
    lockFailed.values().removeIf(time -> System.nanoTime() - time > LOCK_PAUSE);
    if (lockFailed.containsKey(name.table())) {
      return false;
    }
    try {
      control.execute("LOCK TABLES " + name.sql() + " READ");
      return true;
    } catch (SQLException e) {
      if (MySqlLogin.isDenied(e)) {
        throw new SluiceException(
            ErrorCode.SOURCE_REFUSED,
            "MySQL tells where in its log a copy begins only under a brief lock, so the user needs GRANT LOCK TABLES ON %s.*. Grant that, and run again."
                .formatted(ValueText.printable(SqlText.name(name.database()))));
      } else if (e.getErrorCode() != Session.LOCK_TIMEOUT) {
        throw e;
      }
      lockFailed.put(name.table(), System.nanoTime());
      return false;
    }
  }

  @Override
  public void close() throws SQLException {
    Session open = session;
    session = null;
    if (open != null) {
      open.abort();
    }
  }

  /** A cursor is the key as it was selected, in hexadecimal. */
  private final class Chunk implements Reading {
    private final List<ColumnReader> readers;
    private final LargeColumns large;
    private final int[] key;
    private final byte[][] selected;
    private final long moment;
    private final Statement statement;
    private final ResultSet rows;
    private long left;

    Chunk(MySqlTable table, List<String> after, long limit, long moment) throws SQLException {
      List<String> names = table.columns().stream().map(Column::name).toList();
      this.readers =
          table.columns().stream().map(column -> new ColumnReader(table, column, texts)).toList();
      this.large = new LargeColumns(table);
      this.key = table.key().stream().mapToInt(names::indexOf).toArray();
      this.selected = new byte[names.size()][];
      this.moment = moment;
      this.left = key.length == 0 ? Long.MAX_VALUE : limit;
      List<String> order = table.key().stream().map(SqlText::name).toList();
      String sql =
          "SELECT "
              + large.select(readers.stream().map(ColumnReader::expression).toList())
              + " FROM "
              + catalog.nameOf(table).sql()
              + (after.isEmpty() ? "" : " WHERE " + beyond(order, after, 0))
              + (order.isEmpty()
                  ? ""
                  : " ORDER BY " + String.join(", ", order) + " LIMIT " + limit);
      this.statement = session().statement();
      statement.setFetchSize(1);
      this.rows = statement.executeQuery(sql);
    }

    /** A comparison of whole rows would not use the index. */
    private String beyond(List<String> order, List<String> after, int part) {
      String literal = readers.get(key[part]).literal(HexFormat.of().parseHex(after.get(part)));
      String greater = order.get(part) + " > " + literal;
      return part == key.length - 1
          ? greater
          : "(%s OR (%s = %s AND %s))"
              .formatted(greater, order.get(part), literal, beyond(order, after, part + 1));
    }

    @Override
    public String moment() {
      return Long.toString(moment);
    }

    @Override
    public @Nullable List<@Nullable Object> next() throws SQLException {
      if (!rows.next()) {
        left = 0;
        return null;
      }
      left--;
      List<@Nullable Object> row = new ArrayList<>(selected.length);
      for (int i = 0; i < selected.length; i++) {
        selected[i] = readers.get(i).selected(rows, i + 1);
        if (selected[i] != null) {
          row.add(readers.get(i).fromQuery(selected[i]));
        } else {
          row.add(large.wasLeftOut(rows, i) ? Oversized.VALUE : null);
        }
      }
      return row;
    }

    /** The row is the one that was read last. */
    @Override
    public List<String> cursorAfter(List<@Nullable Object> row) {
      return Arrays.stream(key)
          .mapToObj(column -> HexFormat.of().formatHex(selected[column]))
          .toList();
    }

    @Override
    public void close() throws SQLException {
      if (left > 0) {
        TableReader.this.close();
      } else {
        statement.close();
        session().execute("ROLLBACK");
      }
    }
  }
}
