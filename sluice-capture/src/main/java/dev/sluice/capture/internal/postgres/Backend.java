package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import dev.sluice.connector.Deadline;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.postgresql.PGConnection;

/**
 * A connection, and what is behind it: a server process of its own, or a pooler. A pooler may give
 * each transaction another process, and that process to its other clients afterwards. So through
 * one, nothing is set for longer than a transaction.
 *
 * @param settings what every statement needs, each as {@code name = value}
 * @param shared whether the settings are still to be made, in each transaction
 */
record Backend(
    Connection connection,
    BoundedMessages messages,
    List<String> settings,
    boolean shared,
    boolean standby) {
  /** What decides how values are printed, and what would end a long copy. */
  private static final List<String> SETTINGS =
      List.of(
          "TimeZone = 'UTC'",
          "DateStyle = 'ISO, YMD'",
          "IntervalStyle = 'iso_8601'",
          "bytea_output = 'hex'",
          "extra_float_digits = 3",
          "search_path = pg_catalog",
          "statement_timeout = 0",
          "idle_in_transaction_session_timeout = 0");

  /** The process is not known through a pooler, so there any of Sluice's counts. */
  private static final String ANY_OF_OURS =
      "application_name = '%s' AND usename = session_user AND pid <> pg_catalog.pg_backend_pid()"
          .formatted(Address.APPLICATION);

  /**
   * Connects.
   *
   * @param properties the driver's
   */
  static Backend open(Address address, Map<String, String> properties, List<String> moreSettings)
      throws SQLException {
    AtomicReference<Deadline.Probe> probe = new AtomicReference<>(Deadline.Probe.NONE);
    Connection connection = address.logIn(properties, () -> requireNonNull(probe.get()).isBusy());
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                "SELECT pg_catalog.pg_backend_pid(), pg_catalog.pg_is_in_recovery()")) {
      row.next();
      int process = row.getInt(1);
      boolean standby = row.getBoolean(2);
      PGConnection driver = connection.unwrap(PGConnection.class);
      // A pooler makes up the number that a client is told when it logs in.
      boolean shared = process != driver.getBackendPID();
      boolean replication = properties.containsKey("replication");
      if (shared && replication) {
        // Only a WAL sender knows this command, and no pooler can share one.
        statement.execute("IDENTIFY_SYSTEM");
        shared = false;
      }
      String processes = shared ? ANY_OF_OURS : "pid = " + process;
      probe.set(() -> isBusy(address, processes));
      Backend backend =
          new Backend(
              connection,
              BoundedMessages.install(connection, replication),
              settings(connection, moreSettings),
              shared,
              standby);
      if (shared) {
        // A named statement would stay behind in the process too.
        driver.setPrepareThreshold(0);
      } else {
        statement.execute(backend.setting("SET "));
      }
      return backend;
    } catch (SQLException e) {
      try (connection) {
        throw e;
      }
    }
  }

  private static List<String> settings(Connection connection, List<String> more)
      throws SQLException {
    List<String> settings = new ArrayList<>(SETTINGS);
    int version = connection.getMetaData().getDatabaseMajorVersion();
    if (version >= 14) {
      settings.add("idle_session_timeout = 0");
    }
    if (version >= 17) {
      settings.add("transaction_timeout = 0");
    }
    settings.addAll(more);
    return List.copyOf(settings);
  }

  private String setting(String command) {
    return settings.stream().map(each -> command + each).collect(Collectors.joining("; "));
  }

  /** SQL that begins a transaction in which the settings hold. It takes no snapshot. */
  String begin(String mode) {
    return "BEGIN ISOLATION LEVEL " + mode + (shared ? "; " + setting("SET LOCAL ") : "");
  }

  /** A process that waits for its client, while the client waits for it, has lost touch. */
  private static boolean isBusy(Address address, String processes) throws SQLException {
    try (Connection asking = address.logIn(Map.of(), Deadline.Probe.NONE);
        Statement statement = asking.createStatement();
        ResultSet busy =
            statement.executeQuery(
                "SELECT FROM pg_catalog.pg_stat_activity WHERE wait_event_type IS DISTINCT FROM"
                    + " 'Client' AND "
                    + processes)) {
      return busy.next();
    } catch (SQLException e) {
      // A server that has no connection to spare is at least not frozen.
      if ("53300".equals(e.getSQLState())) {
        return true;
      }
      throw e;
    }
  }
}
