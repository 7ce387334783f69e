package dev.sluice.capture.internal.postgres;

import dev.sluice.cdc.SourceRows;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Reads tables with no slot and no publication, as {@link SourceDatabase} promises. */
public record PostgresRows(Address address) {
  public List<String> columnsOf(String table) throws SQLException {
    try (Session session = new Session(address)) {
      session.beginSnapshot();
      return find(session, table).columns();
    }
  }

  public void read(String table, List<NestedField> columns, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    try (Session session = new Session(address)) {
      session.beginSnapshot();
      SourceRows<PostgresTable> found = find(session, table);
      session.execute("COMMIT");
      found.forEach(
          TableQueries.whole(session, found.definition()), ColumnValues::new, columns, rows);
    }
  }

  private SourceRows<PostgresTable> find(Session session, String table) throws SQLException {
    List<Catalog.Described> chosen =
        new Catalog(address.database(), SourceRows.choosing(table), "").choose(session).chosen();
    SourceRows<PostgresTable> found =
        SourceRows.ofOnly(chosen.stream().map(Catalog.Described::table).toList(), table);
    Inheritance inheritance = chosen.get(0).inheritance();
    if (inheritance != null) {
      throw Preflight.refusal(inheritance.forVerify());
    }
    return found;
  }
}
