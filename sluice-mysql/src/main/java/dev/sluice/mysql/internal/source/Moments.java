package dev.sluice.mysql.internal.source;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.mysql.internal.MySqlLogin;
import dev.sluice.mysql.internal.SqlText;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/** Starts transactions that show every change to a table that the log has given. */
final class Moments {
  /** Writers queue behind a lock that is waiting, so one that failed is not soon tried again. */
  private static final long LOCK_PAUSE = Duration.ofSeconds(5).toNanos();

  private final Session control;
  private final Server server;
  private final Catalog catalog;
  private final Texts texts;
  private final SchemaHistory history;
  private final Map<String, Long> lockFailed = new HashMap<>();

  Moments(Session control, Server server, Catalog catalog, Texts texts, SchemaHistory history) {
    this.control = control;
    this.server = server;
    this.catalog = catalog;
    this.texts = texts;
    this.history = history;
  }

  static void begin(Session session) throws SQLException {
    session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
  }

  /** A place that is not after the moment of any later reading. */
  Place start() throws SQLException {
    if (!control.isMariaDb()) {
      return server.end();
    }
    Place place = beginOnMariaDb(control);
    control.execute("ROLLBACK");
    return place;
  }

  /** Only MariaDB says up to what place a transaction shows the log. */
  private static Place beginOnMariaDb(Session session) throws SQLException {
    begin(session);
    Map<String, String> status = session.pairs("SHOW SESSION STATUS LIKE 'Binlog\\_snapshot\\_%'");
    return new Place(
        requireNonNull(status.get("binlog_snapshot_file")),
        Long.parseLong(requireNonNull(status.get("binlog_snapshot_position"))));
  }

  /**
   * Returns the moment, or nothing if there is none just now.
   *
   * <p>MySQL sends a transaction to its replicas a little before it shows it. The end of its log is
   * the exact moment only while the table is locked. Otherwise it is enough that the last row which
   * the log has given is no longer locked, since transactions commit in the log's order.
   */
  OptionalLong begin(Session session, MySqlTable table, boolean exact) throws SQLException {
    if (control.isMariaDb()) {
      return OptionalLong.of(beginOnMariaDb(session).ordinal());
    }
    boolean locks = exact || (history.hasUnreadChanges(table.id()) && !awaitLastRow(table));
    if (locks && !lock(catalog.nameOf(table))) {
      return OptionalLong.empty();
    }
    try {
      begin(session);
      return OptionalLong.of(server.end().ordinal());
    } finally {
      if (locks) {
        control.execute("UNLOCK TABLES");
      }
    }
  }

  /** Returns false if the log has given no row that will do. */
  private boolean awaitLastRow(MySqlTable changed) throws SQLException {
    SchemaHistory.LastRow last = history.lastRowSince(changed.id());
    if (last == null || !server.commitsInOrder() || !catalog.isCurrent(last.table())) {
      return false;
    }
    int[] places = last.table().key().stream().mapToInt(last.columns()::indexOf).toArray();
    if (!Arrays.stream(places).allMatch(place -> place >= 0 && last.row().hasValue(place))) {
      return false;
    }
    control.rows(
        new TableQuery(catalog.nameOf(last.table()), last.table(), texts)
            .awaiting(last.row(), places));
    return true;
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
}
