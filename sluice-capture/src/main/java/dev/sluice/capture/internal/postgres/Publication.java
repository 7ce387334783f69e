package dev.sluice.capture.internal.postgres;

import dev.sluice.cells.ValueText;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The server's list of the tables whose changes go to the slot. */
final class Publication {
  private static final String OPTIONS =
      "publish = 'insert, update, delete, truncate', publish_via_partition_root = true";
  private static final int SENDS_GENERATED_COLUMNS = 18;

  private final Session session;
  private final String name;

  /** Whether someone else manages it. */
  final boolean isGiven;

  Publication(Session session, Bookmark bookmark) {
    this.session = session;
    this.name = bookmark.publicationName();
    this.isGiven = bookmark.givenPublication() != null;
  }

  /** Zero if there is none. */
  long oid() throws SQLException {
    return session.number(
        "SELECT coalesce(max(oid::int8), 0) FROM pg_publication WHERE pubname = ?", name);
  }

  private String options() throws SQLException {
    return OPTIONS + (canSendGeneratedColumns() ? ", publish_generated_columns = stored" : "");
  }

  private boolean canSendGeneratedColumns() throws SQLException {
    return session.majorVersion() >= SENDS_GENERATED_COLUMNS;
  }

  /** Why it neither exists nor can be made, and the cure. */
  Optional<String> obstacle(List<PostgresTable> chosen) throws SQLException {
    if (oid() != 0) {
      return Optional.empty();
    }
    String creating =
        "CREATE PUBLICATION %s%s WITH (%s)"
            .formatted(sqlName(), chosen.isEmpty() ? "" : " FOR TABLE " + only(chosen), options());
    if (isGiven) {
      return Optional.of(
          ValueText.printable(
              "--publication names %s, which does not exist. Run: %s.".formatted(name, creating)));
    } else if (session.holds("SELECT has_database_privilege(current_database(), 'CREATE')")) {
      return Optional.empty();
    }
    return Optional.of(
        ValueText.printable(
            "Sluice may not make a publication. Run %s, or have a superuser run: %s."
                .formatted(
                    session.text(
                        "SELECT format('GRANT CREATE ON DATABASE %I TO %I', current_database(),"
                            + " current_user)"),
                    creating)));
  }

  /** Makes it with no tables, unless someone with more rights already has. */
  void create() throws SQLException {
    if (oid() == 0) {
      session.execute("CREATE PUBLICATION %s WITH (%s)".formatted(name, options()));
    }
  }

  void drop() throws SQLException {
    if (!isGiven && isOwned()) {
      session.execute("DROP PUBLICATION " + name);
    }
  }

  void checkOptions() throws SQLException {
    if (session.holds(
        "SELECT NOT (pubinsert AND pubupdate AND pubdelete AND pubtruncate) FROM pg_publication"
            + " WHERE pubname = ?",
        name)) {
      throw Preflight.refusal(
          "The publication %1$s leaves changes out. Run: ALTER PUBLICATION %1$s SET (%2$s)."
              .formatted(sqlName(), OPTIONS));
    }
  }

  /**
   * Has one that was made on an older server send stored columns. Returns whether it has changed.
   */
  boolean sendGeneratedColumns() throws SQLException {
    return !isGiven
        && canSendGeneratedColumns()
        && isOwned()
        && alter("ALTER PUBLICATION %s SET (publish_generated_columns = stored)".formatted(name));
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

  private String sqlName() {
    return isGiven ? Session.name(name) : name;
  }

  String adding(PostgresTable table) {
    return "ALTER PUBLICATION %s ADD TABLE %s".formatted(sqlName(), only(List.of(table)));
  }

  String dropping(String table) {
    return "ALTER PUBLICATION %s DROP TABLE ONLY %s".formatted(sqlName(), table);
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
