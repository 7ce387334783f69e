package dev.sluice.capture.internal.postgres;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** Names the server setting or the grant that reading the log lacks, before anything is made. */
final class Preflight {
  private static final int OLDEST_VERSION = 14;

  private static final Pattern STANDBY_NAME = Pattern.compile("\"((?:[^\"]|\"\")*)\"|[^\\s,()\"]+");

  private Preflight() {}

  static void check(Address address, Session session) throws SQLException {
    if (session.number("SHOW server_version_num") < OLDEST_VERSION * 10_000) {
      throw refusal(
          "%s is PostgreSQL %s, and Sluice needs %d or later. Upgrade the server."
              .formatted(address, session.text("SHOW server_version"), OLDEST_VERSION));
    } else if (session.holds("SELECT pg_is_in_recovery()")) {
      throw refusal(address + " is a standby. Name the primary.");
    }
    String level = session.text("SHOW wal_level");
    if (!level.equals("logical")) {
      throw refusal(
          "%s has wal_level = %s. Run ALTER SYSTEM SET wal_level = logical, and restart the server."
              .formatted(address, level));
    }
    checkNotAwaited(address, session);
    // Hosted servers grant replication in ways of their own, so only trying it tells.
    try (Connection trial =
        address.connect(
            Map.of(
                "replication",
                "database",
                "preferQueryMode",
                "simple",
                "assumeMinServerVersion",
                "14"))) {
      session.execute("SELECT pg_logical_emit_message(true, 'sluice', '')");
    } catch (SQLException e) {
      if ("53300".equals(e.getSQLState())
          && String.valueOf(e.getMessage()).contains("max_wal_senders")) {
        throw refusal(
            address
                + " has no WAL sender to spare. Raise max_wal_senders, and restart the server.");
      } else if ("42501".equals(e.getSQLState())
          && !String.valueOf(e.getMessage()).contains("pg_logical_emit_message")) {
        String user = ValueText.printable(session.text("SELECT quote_ident(session_user)"));
        throw refusal(
            "%s may not read the log of %s. Have a superuser run ALTER ROLE %1$s REPLICATION."
                .formatted(user, address));
      }
      throw e;
    }
  }

  /** The server counts a reader of the log as a standby, and Sluice confirms only with the lake. */
  static void checkNotAwaited(Address address, Session session) throws SQLException {
    String names = session.text("SHOW synchronous_standby_names");
    if (STANDBY_NAME
        .matcher(names)
        .results()
        .map(name -> Objects.requireNonNullElse(name.group(1), name.group()))
        .anyMatch(name -> name.equals("*") || name.equalsIgnoreCase(Address.APPLICATION))) {
      throw refusal(
          "%s has synchronous_standby_names = '%s', so Sluice could become a synchronous standby, and commits would wait for the lake. List the real standbys there by name, with neither * nor %s, and reload the server."
              .formatted(address, ValueText.printable(names), Address.APPLICATION));
    }
  }

  static SluiceException refusal(String message) {
    return new SluiceException(ErrorCode.SOURCE_REFUSED, message);
  }
}
