package dev.sluice.capture.internal.postgres;

import dev.sluice.capture.internal.database.Database.Found;
import dev.sluice.capture.internal.database.LogEntry.Change;
import dev.sluice.capture.internal.database.Reading;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Queries the user's tables, each time under a lock that keeps them as they are defined. */
final class TableReader implements AutoCloseable {
  private final Address address;
  private final Catalog catalog;
  private final Visibility visibility;

  /** An open reading has a connection to itself. */
  private @Nullable Session copying;

  TableReader(Address address, Catalog catalog, Visibility visibility) {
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
    Moment moment = begin(copying, table);
    if (moment == null) {
      return null;
    } else if (table.key().isEmpty()) {
      return new CopyRows(copying, table, moment, select(table, ""), -1);
    }
    String where = after.isEmpty() ? "" : where(table, ">", after);
    return new CopyRows(
        copying,
        table,
        moment,
        "%s%s ORDER BY %s LIMIT %d".formatted(select(table, ""), where, names(table.key()), limit),
        limit);
  }

  @Nullable Found find(
      Session session, PostgresTable table, Change change, List<@Nullable Object> row)
      throws SQLException {
    List<String> key =
        table.key().stream()
            .map(column -> String.valueOf(row.get(table.columnNames().indexOf(column))))
            .toList();
    Moment moment = begin(session, table);
    if (moment == null) {
      return null;
    }
    try (CopyRows rows =
        new CopyRows(session, table, moment, select(table, ", xmin") + where(table, "=", key), 1)) {
      List<@Nullable Object> found = rows.next();
      if (found == null) {
        return new Found(List.of(), true);
      }
      Object writer = found.remove(found.size() - 1);
      return new Found(found, !Long.toString(change.transaction()).equals(writer));
    }
  }

  /** Returns null, with no transaction open, if the table cannot be read just now. */
  private @Nullable Moment begin(Session session, PostgresTable table) throws SQLException {
    session.beginSnapshot();
    try {
      // The lock comes first: to a snapshot from before a rewrite, the table looks empty.
      session.execute("LOCK TABLE " + relation(table) + " IN ACCESS SHARE MODE");
      Moment moment = Moment.now(session);
      if (visibility.showsAllGiven(moment) && catalog.isAsDefined(session, table)) {
        session.execute("SET LOCAL search_path = " + operatorSchemas(table));
        return moment;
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
  private static String operatorSchemas(PostgresTable table) {
    Stream<String> own =
        table.columns().stream()
            .filter(column -> table.key().contains(column.name()))
            .map(column -> column.type().schema());
    return names(Stream.concat(Stream.of("pg_catalog"), own).distinct().toList());
  }

  private static String relation(PostgresTable table) {
    return (table.partitioned() ? "" : "ONLY ") + table.id();
  }

  private static String select(PostgresTable table, String more) {
    return "SELECT " + names(table.columnNames()) + more + " FROM " + relation(table);
  }

  private static String where(PostgresTable table, String operator, List<String> key) {
    return " WHERE (%s) %s (%s)"
        .formatted(
            names(table.key()),
            operator,
            key.stream().map(Session::literal).collect(Collectors.joining(", ")));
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
