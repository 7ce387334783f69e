package dev.sluice.capture.internal.postgres;

import dev.sluice.cells.ValueText;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;

/** The server's list of the tables whose changes go to the slot. */
final class Publication {
  private static final String OPTIONS =
      "publish = 'insert, update, delete, truncate', publish_via_partition_root = true";

  private final Session session;
  private final String name;

  Publication(Session session, String name) {
    this.session = session;
    this.name = name;
  }

  /** Zero if there is none. */
  long oid() throws SQLException {
    return session.number(
        "SELECT coalesce(max(oid::int8), 0) FROM pg_publication WHERE pubname = ?", name);
  }

  /** Makes it with no tables, unless someone with more rights already has. */
  void create(List<PostgresTable> chosen) throws SQLException {
    if (oid() != 0) {
      return;
    }
    if (!session.holds("SELECT has_database_privilege(current_database(), 'CREATE')")) {
      throw Preflight.refusal(
          ValueText.printable(
              "Sluice may not make a publication. Run %s, or have a superuser run: CREATE PUBLICATION %s%s WITH (%s)."
                  .formatted(
                      session.text(
                          "SELECT format('GRANT CREATE ON DATABASE %I TO %I', current_database(),"
                              + " current_user)"),
                      name,
                      chosen.isEmpty() ? "" : " FOR TABLE " + only(chosen),
                      OPTIONS)));
    }
    session.execute("CREATE PUBLICATION %s WITH (%s)".formatted(name, OPTIONS));
  }

  void checkOptions() throws SQLException {
    if (session.holds(
        "SELECT NOT (pubinsert AND pubupdate AND pubdelete AND pubtruncate AND pubviaroot) FROM"
            + " pg_publication WHERE pubname = ?",
        name)) {
      throw Preflight.refusal(
          "The publication %1$s leaves changes out. Run: ALTER PUBLICATION %1$s SET (%2$s)."
              .formatted(name, OPTIONS));
    } else if (session.holds(
        "SELECT to_jsonb(p) ->> 'pubgencols' = 's' IS TRUE FROM pg_publication p WHERE pubname = ?",
        name)) {
      throw Preflight.refusal(
          "The publication %1$s has generated columns, which Sluice does not read. Run: ALTER PUBLICATION %1$s SET (publish_generated_columns = none)."
              .formatted(name));
    }
  }

  /** The names of its tables, as {@link PostgresTable#id}. */
  List<String> members() throws SQLException {
    return session.list(
        """
        SELECT format('%I.%I', nspname, relname)
        FROM pg_publication p JOIN pg_publication_rel r ON prpubid = p.oid
          JOIN pg_class c ON c.oid = prrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE pubname = ?
        """,
        row -> row.getString(1), name);
  }

  String adding(List<PostgresTable> tables) {
    return "ALTER PUBLICATION %s ADD TABLE %s".formatted(name, only(tables));
  }

  String dropping(String table) {
    return "ALTER PUBLICATION %s DROP TABLE ONLY %s".formatted(name, table);
  }

  // Without ONLY, tables that inherit from these would be published too. Partitions always are.
  private static String only(List<PostgresTable> tables) {
    return tables.stream().map(table -> "ONLY " + table.id()).collect(Collectors.joining(", "));
  }

  boolean isOwned() throws SQLException {
    return session.holds(
        "SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication WHERE pubname = ?", name);
  }

  /** Returns false if DDL or a vacuum has the table just now. */
  boolean alter(String statement) throws SQLException {
    try {
      session.execute(statement);
      return true;
    } catch (SQLException e) {
      if (Session.metDdl(e)) {
        return false;
      }
      throw e;
    }
  }
}
