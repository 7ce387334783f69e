package dev.sluice.sql;

import dev.sluice.deliver.Cursor;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** The SQL for one target table and its cursor. Names are always quoted, and values bound. */
final class DuckDbTable {
  private static final String CATALOG = "sluice_target";
  private static final String CURSORS = CATALOG + "._sluice.cursors";

  private final DuckDBConnection connection;
  private final String schema;
  private final String name;

  DuckDbTable(DuckDBConnection connection, String schema, String name) {
    this.connection = connection;
    this.schema = schema;
    this.name = name;
  }

  void attach(Path file) throws SQLException {
    execute("ATTACH '" + file.toString().replace("'", "''") + "' AS " + CATALOG + " (TYPE duckdb)");
  }

  /** Each column's name and type, or none if the table does not exist. */
  List<String> columns() throws SQLException {
    return columnsOf(schema, name);
  }

  // DuckDB ignores the case of ASCII letters in names, and so must these look-ups.
  private List<String> columnsOf(String schemaName, String tableName) throws SQLException {
    return query(
        "SELECT column_name || ' ' || data_type FROM duckdb_columns() WHERE database_name = ? AND"
            + " lower(schema_name) = lower(?) AND lower(table_name) = lower(?) ORDER BY"
            + " column_index",
        CATALOG,
        schemaName,
        tableName);
  }

  long countRows() throws SQLException {
    return Long.parseLong(query("SELECT count(*) FROM " + qualifiedName()).get(0));
  }

  Optional<Cursor> readCursor() throws SQLException, IOException {
    if (columnsOf("_sluice", "cursors").isEmpty()) {
      return Optional.empty();
    }
    List<String> found =
        query(
            "SELECT cursor FROM "
                + CURSORS
                + " WHERE schema_name = lower(?) AND table_name = lower(?)",
            schema,
            name);
    return found.isEmpty() ? Optional.empty() : Optional.of(Cursor.fromJson(found.get(0)));
  }

  void writeCursor(Cursor cursor) throws SQLException {
    execute("CREATE SCHEMA IF NOT EXISTS " + CATALOG + "._sluice");
    execute(
        "CREATE TABLE IF NOT EXISTS "
            + CURSORS
            + " (schema_name VARCHAR, table_name VARCHAR, cursor VARCHAR NOT NULL, PRIMARY KEY"
            + " (schema_name, table_name))");
    execute(
        "INSERT OR REPLACE INTO " + CURSORS + " VALUES (lower(?), lower(?), ?)",
        schema,
        name,
        cursor.toJson());
  }

  void createIfMissing(List<DuckDbColumn> columns) throws SQLException {
    String definitions =
        columns.stream()
            .map(column -> quote(column.name()) + " " + column.sqlType())
            .collect(Collectors.joining(", "));
    execute("CREATE SCHEMA IF NOT EXISTS " + CATALOG + "." + quote(schema));
    execute("CREATE TABLE IF NOT EXISTS " + qualifiedName() + " (" + definitions + ")");
  }

  DuckDBAppender newAppender() throws SQLException {
    return connection.createAppender(CATALOG, schema, name);
  }

  void execute(String sql, String... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values)) {
      statement.execute();
    }
  }

  private List<String> query(String sql, String... values) throws SQLException {
    try (PreparedStatement statement = prepare(sql, values);
        ResultSet rows = statement.executeQuery()) {
      List<String> found = new ArrayList<>();
      while (rows.next()) {
        found.add(rows.getString(1));
      }
      return found;
    }
  }

  private PreparedStatement prepare(String sql, String... values) throws SQLException {
    PreparedStatement statement = connection.prepareStatement(sql);
    for (int i = 0; i < values.length; i++) {
      statement.setString(i + 1, values[i]);
    }
    return statement;
  }

  private String qualifiedName() {
    return CATALOG + "." + quote(schema) + "." + quote(name);
  }

  private static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }

  @Override
  public String toString() {
    return schema + "." + name;
  }
}
