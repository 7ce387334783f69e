package dev.sluice.mysql.internal.source;

import dev.sluice.internal.mysql.SqlType;
import dev.sluice.internal.mysql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What the catalog says of any table, chosen or not. */
record Description(
    String statement,
    List<Column> columns,
    List<String> key,
    boolean keyIsPrimary,
    List<Constraint> foreignKeys) {
  private static final Pattern COUNTER =
      Pattern.compile("(?m)^(\\) ENGINE=\\w+) AUTO_INCREMENT=\\d+");

  /** What a change to a parent does to its children. */
  enum Action {
    NONE,
    CASCADE,
    SET
  }

  record Constraint(
      List<String> columns,
      TableName parent,
      List<String> referenced,
      Action onDelete,
      Action onUpdate) {
    boolean cascades() {
      return onDelete != Action.NONE || onUpdate != Action.NONE;
    }
  }

  Optional<Column> column(String name) {
    return columns.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst();
  }

  /**
   * The table as it is now, which is the known one if nothing has changed. Null if there is none.
   */
  static @Nullable Description read(Queries session, TableName name, @Nullable Description known)
      throws SQLException {
    String statement = statement(session, name);
    while (statement != null && (known == null || !statement.equals(known.statement()))) {
      List<Column> columns = columns(session, name);
      List<Queries.Row> key = key(session, name);
      String after = statement(session, name);
      if (statement.equals(after)) {
        return new Description(
            statement,
            columns,
            key.stream().map(part -> part.text(1)).toList(),
            key.stream().anyMatch(part -> part.text(0).equals("PRIMARY")),
            foreignKeys(statement, name));
      }
      statement = after;
    }
    return statement == null ? null : known;
  }

  /** It waits for DDL that is in the log and not yet in the catalog. */
  private static @Nullable String statement(Queries session, TableName name) throws SQLException {
    while (true) {
      try {
        return COUNTER
            .matcher(session.rows("SHOW CREATE TABLE " + name.sql()).get(0).text(1))
            .replaceFirst("$1");
      } catch (SQLException e) {
        if (e.getErrorCode() == Session.NO_SUCH_TABLE
            || e.getErrorCode() == Session.NO_SUCH_DATABASE) {
          return null;
        } else if (e.getErrorCode() != Session.LOCK_TIMEOUT) {
          throw e;
        }
      }
    }
  }

  private static List<Column> columns(Queries session, TableName name) throws SQLException {
    List<Column> columns = new ArrayList<>();
    for (Queries.Row row :
        session.rows(
            "SELECT COLUMN_NAME, COLUMN_TYPE, CHARACTER_SET_NAME, COLLATION_NAME, IS_NULLABLE,"
                + " COLUMN_DEFAULT, EXTRA, GENERATION_EXPRESSION FROM information_schema.COLUMNS"
                + " WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? ORDER BY ORDINAL_POSITION",
            name.database(),
            name.table())) {
      // MariaDB marks with a comment the types that it stores, and logs, in other forms.
      SqlType type =
          row.text(1).endsWith("*/")
              ? new SqlType(row.text(1), List.of(), false)
              : SqlType.read(Tokens.of(row.text(1)));
      boolean hasDefault =
          row.values().get(5) != null && !(session.isMariaDb() && row.text(5).equals("NULL"));
      boolean counts = row.text(6).contains("auto_increment");
      columns.add(
          new Column(
              row.text(0),
              type,
              row.text(2),
              row.text(3),
              row.text(4).equals("YES"),
              hasDefault || counts,
              counts,
              row.text(7)));
    }
    return columns;
  }

  /** The primary key, or else the first unique index that has no NULLs and can be read in order. */
  private static List<Queries.Row> key(Queries session, TableName name) throws SQLException {
    Map<String, List<Queries.Row>> indexes = new LinkedHashMap<>();
    for (Queries.Row row :
        session.rows(
            "SELECT INDEX_NAME, COLUMN_NAME, NULLABLE, INDEX_TYPE FROM"
                + " information_schema.STATISTICS WHERE TABLE_SCHEMA = ? AND TABLE_NAME = ? AND"
                + " NON_UNIQUE = 0 ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX",
            name.database(),
            name.table())) {
      indexes.computeIfAbsent(row.text(0), index -> new ArrayList<>()).add(row);
    }
    return indexes.values().stream()
        .filter(
            parts ->
                parts.stream()
                    .noneMatch(
                        part ->
                            part.text(1).isEmpty()
                                || part.text(2).equals("YES")
                                || part.text(3).equals("HASH")))
        .findFirst()
        .orElse(List.of());
  }

  /** MariaDB's information_schema hides foreign keys from a user who may only read. */
  private static List<Constraint> foreignKeys(String statement, TableName name) {
    Tokens tokens = Tokens.of(statement);
    tokens.skipPast("(");
    List<Constraint> keys = new ArrayList<>();
    for (Tokens part : tokens.parts()) {
      if (part.skipPast("FOREIGN KEY")) {
        List<String> columns = part.list();
        part.take("REFERENCES");
        TableName parent = TableName.read(part, name.database());
        keys.add(
            new Constraint(
                columns, parent, part.list(), action(part, "DELETE"), action(part, "UPDATE")));
      }
    }
    return keys;
  }

  private static Action action(Tokens rest, String event) {
    return rest.has("ON " + event + " CASCADE")
        ? Action.CASCADE
        : rest.has("ON " + event + " SET") ? Action.SET : Action.NONE;
  }

  /**
   * MariaDB's long unique keys and MySQL's indexes of expressions each have a column of their own.
   */
  boolean hasHiddenColumns() {
    return statement
        .lines()
        .anyMatch(line -> line.matches("\\s*(UNIQUE )?KEY .*(USING HASH|[(,]\\().*"));
  }
}
