package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import io.debezium.connector.common.CdcSourceTaskContext;
import io.debezium.connector.postgresql.PgOid;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.PostgresSchema;
import io.debezium.relational.Column;
import io.debezium.relational.Table;
import io.debezium.relational.TableEditor;
import io.debezium.relational.TableId;
import java.sql.Types;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells Debezium's decoder that every table is named by its oid, has no key, and has only optional
 * columns of text.
 *
 * <p>Left to itself it would round intervals, put stand-ins for NULL and NaN, disguise unchanged
 * values differently for each type, and parse old changes by the types that the columns have now.
 * And a name would lose the changes of a table that was renamed for a while.
 */
final class TextRelations extends PostgresSchema {
  /** The server lets nobody make a schema of such a name, so the connector reads no real table. */
  static final String SCHEMA = "pg_sluice";

  private static final String WITH_PARTITION = "p";

  private final PostgresSchema connectors;
  private final LogConnector.Link link;
  private final Map<Integer, List<String>> columns = new HashMap<>();
  private final Map<Integer, Table> registered = new HashMap<>();
  private int lastDescribed;

  @SuppressWarnings(
      "NullAway") // What converts values is the connector's own schema, never this one.
  TextRelations(
      CdcSourceTaskContext<PostgresConnectorConfig> context,
      PostgresSchema connectors,
      LogConnector.Link link) {
    super(context, null, null, null, null);
    this.connectors = connectors;
    this.link = link;
  }

  static boolean namesPartition(String table) {
    return table.startsWith(WITH_PARTITION);
  }

  static long oid(String table) {
    return Long.parseLong(
        table, namesPartition(table) ? WITH_PARTITION.length() : 0, table.length(), 10);
  }

  @Override
  public void applySchemaChangesForTable(int oid, Table table) {
    columns.put(oid, table.retrieveColumnNames());
    registered.remove(oid);
    lastDescribed = oid;
  }

  /**
   * Asked once for each change. Before a partition's first, the server describes root and then it.
   */
  @Override
  public Table tableFor(int oid) {
    link.awaitRoom();
    int described = lastDescribed;
    lastDescribed = 0;
    if (described != 0 && described != oid) {
      link.partitions.add(Integer.toUnsignedLong(described));
      return register(oid, WITH_PARTITION);
    }
    return registered.computeIfAbsent(oid, unused -> register(oid, ""));
  }

  private Table register(int oid, String prefix) {
    TableEditor editor =
        Table.editor().tableId(new TableId(null, SCHEMA, prefix + Integer.toUnsignedString(oid)));
    for (String name :
        requireNonNull(
            columns.get(oid), "The log has a change to a table that it has not described")) {
      editor.addColumn(
          Column.editor()
              .name(name)
              .type("text")
              .jdbcType(Types.VARCHAR)
              .nativeType(PgOid.TEXT)
              .optional(true)
              .create());
    }
    Table table = editor.create();
    connectors.refresh(table);
    return table;
  }
}
