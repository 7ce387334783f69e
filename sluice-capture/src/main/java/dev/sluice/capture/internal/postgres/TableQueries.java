package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.Database.Found;
import dev.sluice.cdc.LogEntry.Change;
import dev.sluice.cdc.Reading;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Queries the user's tables. */
final class TableQueries implements AutoCloseable {
  private final Address address;
  private final Catalog catalog;
  private final Visibility visibility;

  /** An open reading has a connection to itself. */
  private @Nullable Session copying;

  TableQueries(Address address, Catalog catalog, Visibility visibility) {
    this.address = address;
    this.catalog = catalog;
    this.visibility = visibility;
  }

  @Nullable Reading read(PostgresTable table, List<String> after, int limit) throws SQLException {
    if (!visibility.isCovered(table)) {
      return null;
    } else if (copying == null || copying.isClosed()) {
      copying = new Session(address);
    }
    TransactionSnapshot snapshot = begin(copying, table);
    if (snapshot == null) {
      return null;
    } else if (table.key().isEmpty()) {
      return new CopyRows(copying, table, snapshot, select(table, ""), -1);
    }
    String where = after.isEmpty() ? "" : where(table, table.key(), ">", after);
    return new CopyRows(
        copying,
        table,
        snapshot,
        "%s%s ORDER BY %s LIMIT %d".formatted(select(table, ""), where, names(table.key()), limit),
        limit);
  }

  /** All of the rows, whatever the log has given. */
  static Reading whole(Session session, PostgresTable table) throws SQLException {
    session.beginSnapshot();
    session.execute("SET LOCAL lock_timeout = '1min'");
    lock(session, table);
    return new CopyRows(session, table, TransactionSnapshot.now(session), select(table, ""), -1);
  }

  /**
   * Takes one round trip, since a busy table needs many. The definition is not checked: if DDL has
   * changed the values, the next review has the whole table read again.
   */
  @Nullable Found find(
      Session session,
      PostgresTable table,
      List<String> key,
      Change change,
      List<@Nullable Object> row)
      throws SQLException {
    List<String> columns = table.columnNames();
    List<String> values =
        key.stream().map(column -> String.valueOf(row.get(columns.indexOf(column)))).toList();
    List<List<@Nullable Object>> rows;
    try {
      rows =
          session.rowsOfAll(
              "SELECT pg_current_snapshot(), set_config('search_path', %s, true); %s%s; SELECT %s::regclass::oid"
                  .formatted(
                      Session.literal(operatorSchemas(table, key)),
                      select(table, ", xmin"),
                      where(table, key, "=", values),
                      Session.literal(table.id())));
    } catch (SQLException e) {
      if (Session.metDdl(e) || !catalog.isAsDefinedNow(session, table)) {
        return null;
      }
      throw e;
    }
    if (!visibility.showsAllGiven(TransactionSnapshot.parse(String.valueOf(rows.get(0).get(0))))
        || !Long.toString(table.oid()).equals(rows.get(rows.size() - 1).get(0))) {
      return null;
    } else if (rows.size() == 2) {
      return new Found(List.of(), true);
    }
    List<@Nullable Object> found = rows.get(1);
    Object writer = found.remove(found.size() - 1);
    return new Found(found, !Long.toString(change.transaction()).equals(writer));
  }

  /** Returns null, with no transaction open, if the table cannot be read just now. */
  private @Nullable TransactionSnapshot begin(Session session, PostgresTable table)
      throws SQLException {
    session.beginSnapshot();
    try {
      // The lock comes first: to a snapshot from before a rewrite, the table looks empty.
      lock(session, table);
      TransactionSnapshot snapshot = TransactionSnapshot.now(session);
      if (visibility.showsAllGiven(snapshot) && catalog.isAsDefined(session, table)) {
        session.execute("SET LOCAL search_path = " + operatorSchemas(table, table.key()));
        return snapshot;
      }
    } catch (SQLException e) {
      if (!Session.metDdl(e)) {
        throw e;
      }
    }
    session.execute("ROLLBACK");
    return null;
  }

  /**
   * Without its own operators, a key such as a citext would be compared as text but not sorted so.
   */
  private static String operatorSchemas(PostgresTable table, List<String> key) {
    Stream<String> own =
        table.columns().stream()
            .filter(column -> key.contains(column.name()))
            .map(column -> column.type().schema());
    return names(Stream.concat(Stream.of("pg_catalog"), own).distinct().toList());
  }

  private static void lock(Session session, PostgresTable table) throws SQLException {
    session.execute("LOCK TABLE " + relation(table) + " IN ACCESS SHARE MODE");
  }

  private static String relation(PostgresTable table) {
    return (table.partitioned() ? "" : "ONLY ") + table.id();
  }

  private static String select(PostgresTable table, String more) {
    return "SELECT " + names(table.columnNames()) + more + " FROM " + relation(table);
  }

  /** The NULL gives each literal its column's type, which the operator alone does not always. */
  private static String where(
      PostgresTable table, List<String> key, String operator, List<String> values) {
    String literals =
        IntStream.range(0, key.size())
            .mapToObj(
                i ->
                    "coalesce((NULL::%s).%s, %s)"
                        .formatted(
                            table.id(), Session.name(key.get(i)), Session.literal(values.get(i))))
            .collect(Collectors.joining(", "));
    return " WHERE (%s) %s (%s)".formatted(names(key), operator, literals);
  }

  private static String names(List<String> names) {
    return names.stream().map(Session::name).collect(Collectors.joining(", "));
  }

  @Override
  public void close() throws SQLException {
    if (copying != null) {
      copying.close();
    }
  }
}
