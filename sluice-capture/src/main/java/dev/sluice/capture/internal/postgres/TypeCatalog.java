package dev.sluice.capture.internal.postgres;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The types that some tables use, and the types inside those. */
final class TypeCatalog {
  private static final String QUERY =
      """
      WITH RECURSIVE used(type, holder) AS (
        SELECT atttypid, 0::oid FROM pg_attribute WHERE attrelid = ANY (?::oid[]) AND attnum > 0
        UNION
        SELECT inside, t.oid FROM used JOIN pg_type t ON t.oid = type,
          LATERAL (
            VALUES (typbasetype), (typelem)
            UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
            UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0) i(inside))
      SELECT t.oid, nspname, typname, typbasetype, typtypmod, typndims,
        CASE WHEN typinput = 'array_in'::regproc AND typdelim = ',' THEN typelem END AS element,
        ARRAY(SELECT type::text FROM used WHERE holder = t.oid AND type <> 0 ORDER BY type) AS inside,
        ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY oid) AS labels,
        ARRAY(
          SELECT xmin::text FROM (
            SELECT xmin, oid::int8 AS place FROM pg_enum WHERE enumtypid = t.oid
            UNION ALL SELECT xmin, attnum FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0) members
          ORDER BY place) AS versions
      FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE t.oid IN (SELECT type FROM used)
      """;

  private final Map<Long, Entry> entries;

  /**
   * One type.
   *
   * @param base what it is a domain over, or zero
   * @param element what it is an array of, or zero
   * @param versions for each label or attribute, the transaction that last changed it
   */
  private record Entry(
      long oid,
      String schema,
      String name,
      long base,
      int modifier,
      int dimensions,
      long element,
      List<String> inside,
      List<String> labels,
      List<String> versions) {}

  private TypeCatalog(List<Entry> entries) {
    this.entries = entries.stream().collect(Collectors.toMap(Entry::oid, entry -> entry));
  }

  static TypeCatalog read(Session session, long[] tables) throws SQLException {
    return new TypeCatalog(session.list(QUERY, TypeCatalog::entry, tables));
  }

  private static Entry entry(ResultSet row) throws SQLException {
    return new Entry(
        row.getLong("oid"),
        row.getString("nspname"),
        row.getString("typname"),
        row.getLong("typbasetype"),
        row.getInt("typtypmod"),
        row.getInt("typndims"),
        row.getLong("element"),
        Session.texts(row, "inside"),
        Session.texts(row, "labels"),
        Session.texts(row, "versions"));
  }

  private Entry find(long oid) {
    return requireNonNull(entries.get(oid));
  }

  ColumnType resolve(long oid, int modifier, int dimensions) {
    Entry type = find(oid);
    if (type.base() != 0) {
      return resolve(type.base(), type.modifier(), type.dimensions());
    } else if (type.element() != 0 && dimensions <= 1) {
      // An element that is itself an array, through a domain, stays text.
      ColumnType element = resolve(type.element(), modifier, 0);
      return new ColumnType(
          element.schema(),
          (element.list() ? "_" : "") + element.name(),
          element.modifier(),
          true,
          Map.of(),
          layout(type));
    }
    Map<String, Long> labels = new TreeMap<>();
    for (int i = 0; i < type.labels().size(); i++) {
      labels.put(type.labels().get(i), Long.valueOf(type.versions().get(i)));
    }
    return new ColumnType(
        type.schema(), type.name(), modifier, false, labels, labels.isEmpty() ? layout(type) : "");
  }

  private String layout(Entry type) {
    return Stream.concat(
            type.versions().stream(),
            type.inside().stream().map(oid -> layout(find(Long.parseLong(oid)))))
        .filter(text -> !text.isEmpty())
        .collect(Collectors.joining(" "));
  }
}
