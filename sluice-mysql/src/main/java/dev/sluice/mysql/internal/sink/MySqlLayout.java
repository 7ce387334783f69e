package dev.sluice.mysql.internal.sink;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Digests;
import dev.sluice.deliver.ColumnMap;
import dev.sluice.deliver.TargetErrors;
import dev.sluice.deliver.Window;
import dev.sluice.deliver.Windows;
import dev.sluice.internal.mysql.SqlColumn;
import dev.sluice.internal.mysql.SqlKey;
import dev.sluice.internal.mysql.SqlTable;
import dev.sluice.mysql.internal.MySqlConnection;
import dev.sluice.mysql.internal.ServerTable;
import dev.sluice.mysql.internal.SqlText;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The statements that make a table fit a window, and which column then holds which field. None
 * drops a column or a row.
 */
final class MySqlLayout {
  /** In order of preference. The last, which every server has, ignores trailing spaces. */
  private static final List<String> EXACT_COLLATIONS =
      List.of("utf8mb4_nopad_bin", "utf8mb4_0900_bin", "utf8mb4_bin");

  private static final String COMMENT = "Created by Sluice for ";

  private final ServerTable table;
  private final Window window;
  private final List<NestedField> fields;
  private final List<Change> changes = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  /** By folded name, as they will be. Those that are to be added have no entry. */
  private final Map<String, SqlColumn> columns = new HashMap<>();

  private final Set<String> names = new HashSet<>();
  private final Map<String, String> renamed = new HashMap<>();
  private ColumnMap map = ColumnMap.EMPTY;

  /** A statement, and what to store with the cursor before it runs. */
  record Change(String statement, MySqlCursors.@Nullable State note) {}

  /** Refuses a table that cannot be made to fit, listing all that disagrees. */
  MySqlLayout(ServerTable table, Window window, Optional<MySqlCursors.Kept> kept)
      throws IOException {
    this.table = table;
    this.window = window;
    Optional<SqlTable> found = table.definition();
    // Field ids mean nothing in another table.
    Optional<MySqlCursors.Kept> sameSource =
        kept.filter(last -> last.cursor().sourceId().equals(window.sourceId()));
    this.fields =
        found.isPresent() && sameSource.isPresent()
            ? ReplacedColumns.named(window, sameSource.get().cursor().schema())
            : window.schema().columns();
    if (found.isPresent()
        && kept.isEmpty()
        && window.kind() == Window.Kind.FIRST
        && isLeftFromOtherColumns()) {
      changes.add(new Change("DROP TABLE " + table.quoted(), null));
      found = Optional.empty();
    }
    found.ifPresent(
        definition ->
            definition
                .columns()
                .forEach(column -> columns.put(ColumnMap.fold(column.name()), column)));
    names.addAll(columns.keySet());
    MySqlCursors.State reloading = kept.map(each -> each.state().beforeReload()).orElse(null);
    if (window.kind() == Window.Kind.NEXT) {
      follow(kept.orElseThrow());
    } else if (found.isEmpty() && window.startsAtSnapshot()) {
      problems.add(TargetErrors.NO_TABLE_FOR_SNAPSHOT);
    } else if (found.isEmpty()) {
      create(reloading);
    } else if (window.kind() == Window.Kind.RELOAD) {
      if (sameSource.isPresent()) {
        followInReload(sameSource.get().state().beforeReload());
      }
      fields.stream()
          .filter(field -> !names.contains(ColumnMap.fold(field.name())))
          .forEach(field -> add(field, reloading));
    }
    if (found.isPresent()) {
      checkColumns();
      checkKeys(found.get());
    }
    if (!problems.isEmpty()) {
      throw table.refusal(
          "cannot take the rows exactly: %s. Mend it, or drop it and run with --full-reload"
              .formatted(String.join("; ", problems)));
    }
    map = map.matched(fields, names).delivering(fields);
  }

  /** The comment of a table that is created for this window. */
  private String comment() {
    return COMMENT + Digests.of(window.schema().asStruct() + " " + window.key()).substring(0, 16);
  }

  /**
   * DDL commits by itself, so a first window that failed leaves an empty table, and the lake's may
   * have changed since.
   */
  private boolean isLeftFromOtherColumns() throws IOException {
    String found = table.describe("TABLE_COMMENT");
    return found.startsWith(COMMENT) && !found.equals(comment()) && !table.hasRows();
  }

  /** The primary key, or failing that a unique one. */
  static Optional<SqlKey> keyOf(SqlTable definition) {
    return definition.keys().stream()
        .filter(definition::isStored)
        .max(Comparator.comparing(SqlKey::primary));
  }

  private void create(MySqlCursors.@Nullable State note) throws IOException {
    MySqlConnection connection = table.connection();
    if (connection.query("SHOW DATABASES").stream()
        .noneMatch(
            row -> connection.identity(row.get(0)).equals(connection.identity(table.database())))) {
      changes.add(
          new Change("CREATE DATABASE IF NOT EXISTS " + SqlText.name(table.database()), null));
    }
    Set<String> known =
        connection.query("SHOW COLLATION").stream()
            .map(row -> row.get(0))
            .collect(Collectors.toSet());
    String collation =
        EXACT_COLLATIONS.stream().filter(known::contains).findFirst().orElse("utf8mb4_bin");
    List<Type> key = window.key().stream().map(window.schema()::findType).toList();
    StringJoiner parts =
        new StringJoiner(
            ", ",
            "CREATE TABLE " + table.quoted() + " (",
            ") ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin COMMENT='"
                + comment()
                + "'");
    for (NestedField field : fields) {
      parts.add(
          SqlText.name(field.name())
              + " "
              + (window.key().contains(field.fieldId())
                  ? MySqlTypes.inKey(field.type(), key, collation) + " NOT NULL"
                  : MySqlTypes.of(field.type())));
      names.add(ColumnMap.fold(field.name()));
    }
    if (!key.isEmpty()) {
      parts.add(
          window.key().stream()
              .map(id -> SqlText.name(window.schema().findColumnName(id)))
              .collect(Collectors.joining(", ", "PRIMARY KEY (", ")")));
    }
    changes.add(new Change(parts.toString(), note));
  }

  private void follow(MySqlCursors.Kept kept) throws IOException {
    MySqlCursors.State state = kept.state();
    Schema earlier = kept.cursor().schema();
    map = state.columnsAmong(names).matched(Windows.fieldsKnownTo(earlier, window), names);
    List<NestedField> missed = map.missed(fields, earlier);
    if (names.isEmpty()) {
      throw TargetErrors.gone(table.toString());
    } else if (state.reloading()) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED, table + " was changed for a reload that did not finish.");
    } else if (!missed.isEmpty()) {
      throw TargetErrors.lostColumn(table.toString(), missed.get(0));
    } else if (state.hasRows() && !window.stateIsTrusted() && !table.hasRows()) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          table
              + " is empty, but the last window left rows in it. If that is as it should be,"
              + " --trust-state goes on.");
    }
    List<String> unwanted = map.toDrop(window);
    takeSteps(state);
    // The last column cannot be dropped, so this comes after the new ones.
    for (String name : unwanted) {
      alter("DROP COLUMN " + SqlText.name(name), null);
      columns.remove(ColumnMap.fold(name));
      names.remove(ColumnMap.fold(name));
    }
    for (NestedField field : fields) {
      Type before = earlier.findType(field.fieldId());
      SqlColumn column = columns.get(ColumnMap.fold(field.name()));
      if (before != null
          && column != null
          && MySqlTypes.isUsual(column, before)
          && !MySqlTypes.isUsual(column, field.type())
          && TypeUtil.isPromotionAllowed(before, field.type().asPrimitiveType())) {
        alter(
            "MODIFY COLUMN %s %s%s"
                    .formatted(
                        SqlText.name(field.name()),
                        MySqlTypes.of(field.type()),
                        column.nullable() ? "" : " NOT NULL")
                + (column.numbered() ? " AUTO_INCREMENT" : ""),
            null);
        columns.remove(ColumnMap.fold(field.name()));
      }
    }
  }

  /** A reload replaces every value, so a field may take over any unused column of its name. */
  private void followInReload(MySqlCursors.State state) {
    Map<Integer, String> held = new HashMap<>(state.columnsAmong(names).names());
    Set<String> wanted =
        fields.stream().map(field -> ColumnMap.fold(field.name())).collect(Collectors.toSet());
    held.entrySet()
        .removeIf(
            column ->
                window.schema().findField(column.getKey()) == null
                    && wanted.contains(ColumnMap.fold(column.getValue())));
    map = new ColumnMap(held, Set.of()).matched(fields, names);
    takeSteps(state);
  }

  private void takeSteps(MySqlCursors.State state) {
    for (List<ColumnMap.Step> steps = map.nextRound(fields, names);
        !steps.isEmpty();
        steps = map.nextRound(fields, names)) {
      steps.forEach(step -> take(step, state));
    }
  }

  private void take(ColumnMap.Step step, MySqlCursors.State state) {
    if (step.from() == null) {
      add(Types.StructType.of(fields).field(step.fieldId()), state.before(map, step));
    } else {
      String from = ColumnMap.fold(step.from());
      String to = ColumnMap.fold(step.to());
      alter(
          "RENAME COLUMN " + SqlText.name(step.from()) + " TO " + SqlText.name(step.to()),
          state.before(map, step));
      SqlColumn column = requireNonNull(columns.remove(from));
      columns.put(to, column);
      renamed.put(ColumnMap.fold(column.name()), to);
      names.remove(from);
      names.add(to);
    }
    map = map.after(step);
  }

  private void add(NestedField field, MySqlCursors.@Nullable State note) {
    String type = MySqlTypes.of(field.type());
    alter(
        "ADD COLUMN "
            + SqlText.name(field.name())
            + " "
            + type
            + (type.equals("longtext") ? " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin" : ""),
        note);
    names.add(ColumnMap.fold(field.name()));
  }

  private void alter(String change, MySqlCursors.@Nullable State note) {
    changes.add(new Change("ALTER TABLE " + table.quoted() + " " + change, note));
  }

  private void checkColumns() {
    Map<String, SqlColumn> others = new TreeMap<>(columns);
    for (NestedField field : fields) {
      SqlColumn column = others.remove(ColumnMap.fold(field.name()));
      if (!names.contains(ColumnMap.fold(field.name()))
          || (column != null && !MySqlTypes.takes(column, field.type()))) {
        problems.add(
            "column %s is %s, and needs to be %s"
                .formatted(
                    ValueText.quote(field.name()),
                    column == null ? "missing" : column.generated() ? "generated" : column.type(),
                    MySqlTypes.of(field.type())));
      }
    }
    others.values().stream()
        .filter(
            column ->
                !column.nullable()
                    && !column.generated()
                    && !column.numbered()
                    && column.byDefault().kind() == SqlColumn.Default.Kind.NONE)
        .forEach(
            column ->
                problems.add(
                    "column %s needs a value, and the rows have none for it"
                        .formatted(ValueText.quote(column.name()))));
  }

  private void checkKeys(SqlTable definition) {
    Set<String> wanted = Windows.foldedKey(window);
    boolean found = false;
    for (SqlKey key : definition.keys()) {
      Set<String> actual =
          key.columns().stream()
              .map(ColumnMap::fold)
              .map(name -> renamed.getOrDefault(name, name))
              .collect(Collectors.toCollection(TreeSet::new));
      boolean whole = key.parts().stream().allMatch(part -> part.prefix() == 0);
      found |= actual.equals(wanted) && whole;
      // Through any other key, one row could take the place of another.
      if (!whole || wanted.isEmpty() || !actual.containsAll(wanted)) {
        problems.add(
            "it has a unique key on %s%s, but %s"
                .formatted(
                    whole ? "" : "a prefix of ",
                    actual,
                    wanted.isEmpty() ? "the mode is append" : "the rows' key is " + wanted));
      }
    }
    if (!found && !wanted.isEmpty()) {
      problems.add("it needs a primary key on " + wanted);
    }
    for (int id : window.key()) {
      SqlColumn column = columns.get(ColumnMap.fold(window.schema().findColumnName(id)));
      if (column != null
          && column.isText()
          && !column.collation().isExact()
          && !(window.schema().findType(id) instanceof Types.UUIDType)) {
        problems.add(
            "the key column %s has the collation %s, which takes different keys for one, and needs one that ends in _bin"
                .formatted(ValueText.quote(column.name()), column.collation()));
      }
    }
  }

  List<Change> changes() {
    return changes;
  }

  ColumnMap map() {
    return map;
  }
}
