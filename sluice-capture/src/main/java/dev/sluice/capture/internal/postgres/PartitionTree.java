package dev.sluice.capture.internal.postgres;

import dev.sluice.capture.internal.postgres.PostgresTable.Part;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A table and its partitions, if it has any. Each has its own file and its own replica identity.
 */
final class PartitionTree {
  // Attaching a table updates the catalog row of each of its columns, but not those of the system
  // columns. So a column that was written by the same command as they were shows a born partition.
  // A deferrable key is no key: within a statement, two rows may share it.
  private static final String QUERY =
      """
      WITH RECURSIVE tree(root, part, attached_by) AS (
        SELECT root, root, 0::int8 FROM unnest(?::oid[]) root
        UNION ALL
        SELECT root, inhrelid, i.xmin::text::int8
        FROM tree JOIN pg_inherits i ON inhparent = part JOIN pg_class c ON c.oid = inhrelid AND relispartition)
      SELECT root, part, attached_by, relfilenode, relkind, relpersistence, relreplident, format('%I.%I', nspname, relname) AS name,
        columns.*,
        ARRAY(
          SELECT attname::text FROM pg_index, unnest(indkey) WITH ORDINALITY k(number, place), pg_attribute
          WHERE indrelid = part AND indisvalid AND indimmediate AND place <= indnkeyatts AND attrelid = part AND attnum = number
            AND CASE relreplident WHEN 'i' THEN indisreplident ELSE indisprimary END
          ORDER BY place) AS key
      FROM tree JOIN pg_class c ON c.oid = part JOIN pg_namespace n ON n.oid = relnamespace,
        LATERAL (
          SELECT sum(a.xmin::text::int8) AS version, bool_or(a.xmin = s.xmin AND a.cmin = s.cmin) AS born,
            array_agg(a.attname::text) FILTER (WHERE a.atthasmissing) AS filled
          FROM pg_attribute a, pg_attribute s
          WHERE a.attrelid = part AND a.attnum > 0 AND s.attrelid = part AND s.attnum = -1) columns
      ORDER BY part <> root, part
      """;

  /** The root is first. */
  private final List<Node> nodes;

  private record Node(
      long root,
      Part part,
      String name,
      boolean holdsRows,
      boolean logged,
      String identity,
      List<String> key,
      List<String> filled) {
    boolean logsWholeRows() {
      return identity.equals("f");
    }

    List<String> loggedKey() {
      return identity.equals("n") ? List.of() : key;
    }
  }

  private PartitionTree(List<Node> nodes) {
    this.nodes = nodes;
  }

  /** By the oid of the root. */
  static Map<Long, PartitionTree> read(Session session, long[] roots) throws SQLException {
    return session.list(QUERY, PartitionTree::node, roots).stream()
        .collect(
            Collectors.groupingBy(
                Node::root, Collectors.collectingAndThen(Collectors.toList(), PartitionTree::new)));
  }

  private static Node node(ResultSet row) throws SQLException {
    String kind = row.getString("relkind");
    return new Node(
        row.getLong("root"),
        new Part(
            row.getLong("part"),
            row.getLong("relfilenode"),
            row.getLong("version"),
            row.getLong("attached_by"),
            row.getBoolean("born")),
        row.getString("name"),
        !kind.equals("p"),
        !kind.equals("f") && row.getString("relpersistence").equals("p"),
        row.getString("relreplident"),
        Session.texts(row, "key"),
        Session.texts(row, "filled"));
  }

  String name() {
    return nodes.get(0).name();
  }

  List<String> key() {
    return nodes.get(0).key();
  }

  List<Part> parts() {
    return nodes.stream().map(Node::part).toList();
  }

  boolean isFilled(String column) {
    return nodes.stream().anyMatch(node -> node.filled().contains(column));
  }

  private Stream<Node> leaves() {
    return nodes.stream().filter(Node::holdsRows);
  }

  /** Whether the log has this column's old value, whichever partition the row is in. */
  boolean logs(String column) {
    return leaves().allMatch(node -> node.logsWholeRows() || node.loggedKey().contains(column));
  }

  Optional<String> missingIdentity() {
    return leaves()
        .filter(
            node ->
                node.logged()
                    && !node.logsWholeRows()
                    && (node.loggedKey().isEmpty() || !node.loggedKey().containsAll(key())))
        .findFirst()
        .map(
            node ->
                key().isEmpty()
                    ? "%1$s has no replica identity, so publishing it would make its updates and deletes fail. Give it a primary key that is not deferrable, or run ALTER TABLE %1$s REPLICA IDENTITY FULL"
                        .formatted(node.name())
                    : "%1$s has no replica identity that covers its key, so the log would not say which rows change. Run ALTER TABLE %1$s REPLICA IDENTITY FULL"
                        .formatted(node.name()));
  }

  Optional<String> missingLog() {
    return nodes.stream()
        .filter(node -> !node.logged())
        .findFirst()
        .map(
            node ->
                "%1$s is unlogged or foreign, so its changes are not in the log. Run ALTER TABLE %1$s SET LOGGED"
                    .formatted(node.name()));
  }
}
