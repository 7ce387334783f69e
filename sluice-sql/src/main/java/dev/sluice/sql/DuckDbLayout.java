package dev.sluice.sql;

import static java.util.Objects.requireNonNull;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.deliver.ColumnMap;
import dev.sluice.deliver.TargetErrors;
import dev.sluice.deliver.Window;
import dev.sluice.deliver.Windows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** The statements that make a table fit a window, and which column then holds which field. */
final class DuckDbLayout {
  private final DuckDbTable table;
  private final Window window;
  private final List<NestedField> fields;
  private final List<String> statements = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  /** Types by folded name, as they will be. */
  private final Map<String, String> types;

  private ColumnMap map = ColumnMap.EMPTY;

  /** Refuses a table that cannot be made to fit, listing all that disagrees. */
  DuckDbLayout(DuckDbTable table, Window window, Optional<DuckDbTable.Kept> kept) {
    this.table = table;
    this.window = window;
    this.fields = window.schema().columns();
    this.types = table.typesByFoldedName();
    DuckDbLimits.checkNames(window.schema().asStruct());
    table.checkName();
    if (window.kind() == Window.Kind.NEXT) {
      follow(kept.orElseThrow());
    } else if (types.isEmpty() && window.startsAtSnapshot()) {
      problems.add(TargetErrors.NO_TABLE_FOR_SNAPSHOT);
    } else if (types.isEmpty()) {
      create();
    } else if (window.kind() == Window.Kind.RELOAD) {
      reload(kept.map(DuckDbTable.Kept::columns).orElse(ColumnMap.EMPTY));
    } else {
      fields.forEach(this::checkType);
      checkKey();
    }
    if (!problems.isEmpty()) {
      throw new SluiceException(
          ErrorCode.TARGET_MISMATCH,
          "%s cannot take the rows exactly: %s. Mend it, or run with --full-reload to have it made anew."
              .formatted(table, String.join("; ", problems)));
    }
    map = map.matched(fields, types.keySet()).delivering(fields);
  }

  /** Making the table anew takes less memory, but would lose what its owner has added to it. */
  private void reload(ColumnMap delivered) {
    ColumnMap ours = delivered.matched(fields, types.keySet());
    fields.forEach(this::checkType);
    checkKey();
    if (problems.isEmpty()
        && (table.hasConstraintsOrIndexes() || !types.keySet().stream().allMatch(ours::holds))) {
      statements.add("DELETE FROM " + table.qualifiedName());
    } else {
      problems.clear();
      create();
    }
  }

  private void create() {
    List<DuckDbColumn> columns = DuckDbColumn.of(window.schema());
    statements.add("CREATE SCHEMA IF NOT EXISTS " + table.qualifiedSchema());
    statements.add(
        "CREATE OR REPLACE TABLE "
            + table.qualifiedName()
            + columns.stream()
                .map(DuckDbColumn::definition)
                .collect(Collectors.joining(", ", " (", ")")));
    types.clear();
    columns.forEach(column -> types.put(ColumnMap.fold(column.field().name()), column.sqlType()));
  }

  private void follow(DuckDbTable.Kept kept) {
    long rows = table.countRows();
    Schema earlier = kept.cursor().schema();
    map = kept.columns().matched(Windows.fieldsKnownTo(earlier, window), types.keySet());
    List<NestedField> missed = map.missed(fields, earlier);
    if (types.isEmpty()) {
      throw TargetErrors.gone(table.toString());
    } else if (!missed.isEmpty()) {
      throw TargetErrors.lostColumn(table.toString(), missed.get(0));
    } else if (rows != kept.rows() && !window.stateIsTrusted()) {
      throw new SluiceException(
          ErrorCode.FULL_RELOAD_NEEDED,
          "%s has %d row%s, but the last window left %d. If that is as it should be, --trust-state goes on."
              .formatted(table, rows, rows == 1 ? "" : "s", kept.rows()));
    }
    for (String name : map.toDrop(window)) {
      alter("DROP COLUMN " + DuckDbConnection.quote(name));
      types.remove(ColumnMap.fold(name));
    }
    for (List<ColumnMap.Step> steps = map.nextRound(fields, types.keySet());
        !steps.isEmpty();
        steps = map.nextRound(fields, types.keySet())) {
      steps.forEach(this::take);
    }
    for (NestedField field : fields) {
      Type before = earlier.findType(field.fieldId());
      if (before != null && !holds(field, field.type()) && holds(field, before)) {
        alter(
            "ALTER COLUMN "
                + DuckDbConnection.quote(field.name())
                + " TYPE "
                + DuckDbColumn.sqlType(field.type()));
      } else {
        checkType(field);
      }
    }
  }

  private void take(ColumnMap.Step step) {
    String to = DuckDbConnection.quote(step.to());
    if (step.from() == null) {
      String type = DuckDbColumn.sqlType(window.schema().findType(step.fieldId()));
      alter("ADD COLUMN " + to + " " + type);
      types.put(ColumnMap.fold(step.to()), type);
    } else {
      alter("RENAME COLUMN " + DuckDbConnection.quote(step.from()) + " TO " + to);
      types.put(
          ColumnMap.fold(step.to()), requireNonNull(types.remove(ColumnMap.fold(step.from()))));
    }
    map = map.after(step);
  }

  private void alter(String change) {
    statements.add("ALTER TABLE " + table.qualifiedName() + " " + change);
  }

  private boolean holds(NestedField field, Type type) {
    return DuckDbColumn.isType(types.getOrDefault(ColumnMap.fold(field.name()), ""), type);
  }

  private void checkType(NestedField field) {
    if (!holds(field, field.type())) {
      problems.add(
          "column %s is %s, and needs to be %s"
              .formatted(
                  ValueText.quote(field.name()),
                  types.getOrDefault(ColumnMap.fold(field.name()), "missing"),
                  DuckDbColumn.sqlType(field.type())));
    }
  }

  private void checkKey() {
    Set<String> actual =
        table.primaryKey().stream()
            .map(ColumnMap::fold)
            .collect(Collectors.toCollection(TreeSet::new));
    Set<String> wanted = Windows.foldedKey(window);
    if (!actual.isEmpty() && !actual.equals(wanted)) {
      problems.add(
          "its primary key is %s, but %s"
              .formatted(
                  actual, wanted.isEmpty() ? "the mode is append" : "the rows' key is " + wanted));
    }
  }

  List<String> statements() {
    return statements;
  }

  ColumnMap map() {
    return map;
  }
}
