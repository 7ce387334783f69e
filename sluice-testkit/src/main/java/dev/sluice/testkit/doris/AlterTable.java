package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The rest of a statement that began with ALTER TABLE and a name. */
final class AlterTable {
  private final Cluster cluster;
  private final Tokens tokens;
  private final TableName name;
  private final Table table;
  private TableDefinition changed;
  private boolean background;

  AlterTable(Cluster cluster, Tokens tokens, TableName name) {
    this.cluster = cluster;
    this.tokens = tokens;
    this.name = name;
    table = name.find(cluster);
    changed = table.definition;
  }

  void run() {
    table.checkIdle();
    if (tokens.accept("REPLACE", "WITH", "TABLE")) {
      replace();
    } else if (tokens.accept("MODIFY", "COMMENT")) {
      String comment =
          cluster.settings.release.keepsCommentEscapes() ? tokens.rawLiteral() : tokens.literal();
      tokens.end();
      table.definition = changed.withComment(comment);
    } else if (tokens.accept("RENAME", "COLUMN")) {
      rename();
    } else if (tokens.accept("ADD", "ROLLUP")) {
      addRollup();
    } else if (tokens.accept("DROP", "ROLLUP")) {
      String rollup = tokens.name();
      tokens.end();
      table.rollups.remove(rollup);
    } else {
      changeColumns();
    }
  }

  private void addRollup() {
    String rollup = tokens.name();
    tokens.names().forEach(changed::column);
    tokens.end();
    table.changing = true;
    // SHOW ALTER TABLE COLUMN does not list this job, so it is no look at it.
    cluster.pending.add(
        rollup,
        () -> {
          table.rollups.add(rollup);
          table.changing = false;
        });
  }

  private void replace() {
    String stageName = tokens.name();
    boolean swap = Boolean.parseBoolean(tokens.properties().getOrDefault("swap", "true"));
    tokens.end();
    Table stage = new TableName(name.database(), stageName).find(cluster);
    stage.checkIdle();
    if (stageName.equals(name.table())) {
      throw new DorisException("A table cannot replace itself");
    }
    Map<String, Table> tables = name.siblings(cluster);
    tables.remove(stageName);
    stage.name = name.table();
    tables.put(stage.name, stage);
    if (swap) {
      table.name = stageName;
      tables.put(stageName, table);
    }
  }

  private void rename() {
    Column column = changed.column(tokens.name());
    String newName = tokens.name();
    tokens.end();
    if (!lightChanges()) {
      throw new DorisException("Renaming a column needs light_schema_change");
    } else if (column.name().equalsIgnoreCase(newName)) {
      throw new DorisException("Same column name");
    } else if (isSequence(column)) {
      changed = changed.withProperty(TableDefinition.SEQUENCE_COLUMN, newName);
    }
    put(column.named(newName));
    TableRules.checkColumns(changed, new Casts(cluster.settings));
    table.redefine(changed);
  }

  private void changeColumns() {
    background = !lightChanges();
    do {
      if (tokens.accept("ADD", "COLUMN")) {
        add(Column.parse(tokens, table.nextColumnId++));
      } else if (tokens.accept("DROP", "COLUMN")) {
        drop(changed.column(tokens.name()));
      } else {
        tokens.expect("MODIFY", "COLUMN");
        modify(Column.parse(tokens, -1));
      }
    } while (tokens.accept(","));
    tokens.end();
    TableRules.checkColumns(changed, new Casts(cluster.settings));
    if (changed.equals(table.definition)) {
      throw new DorisException("Nothing is changed. please check your alter stmt.");
    }
    SchemaChange job = new SchemaChange(cluster.nextId(), name.table(), cluster.now());
    cluster.database(name.database()).schemaChanges.add(job);
    if (background) {
      String cancellation = cluster.cancellations.poll();
      table.changing = true;
      table.rewriting = true;
      cluster.pending.add(name, () -> finish(job, cancellation));
    } else {
      finish(job, null);
    }
  }

  private void finish(SchemaChange job, @Nullable String cancellation) {
    table.changing = false;
    table.rewriting = false;
    try {
      if (cancellation != null) {
        throw new DorisException(cancellation);
      }
      table.redefine(changed);
      job.state = "FINISHED";
    } catch (DorisException e) {
      job.state = "CANCELLED";
      job.message = String.valueOf(e.getMessage());
    }
  }

  private void add(Column column) {
    if (column.key() || (changed.model() == KeyModel.AGGREGATE && column.aggregation().isEmpty())) {
      throw DorisException.notModelled("adding a key column");
    } else if (changed.columns().stream()
        .anyMatch(each -> each.name().equalsIgnoreCase(column.name()))) {
      throw new DorisException(
          "Can not add column which already exists in base table: " + column.name());
    } else if (!column.nullable() && column.defaultText() == null) {
      throw new DorisException("Field '" + column.name() + "' doesn't have a default value");
    }
    List<Column> columns = new ArrayList<>(changed.columns());
    columns.add(column);
    changed = changed.withColumns(columns);
  }

  private void drop(Column column) {
    if (column.key() && changed.model() == KeyModel.UNIQUE) {
      throw new DorisException("Can not drop key column in Unique data model table");
    } else if (column.key() && changed.model() == KeyModel.AGGREGATE) {
      throw DorisException.notModelled("dropping a key column of an aggregate table");
    }
    checkMovable(column);
    List<Column> columns = new ArrayList<>(changed.columns());
    columns.remove(column);
    if (columns.stream().noneMatch(Column::key)) {
      throw new DorisException("No key column left");
    }
    background |= column.key();
    changed = changed.withColumns(columns);
  }

  private void modify(Column wanted) {
    Column old = changed.column(wanted.name());
    checkMovable(old);
    if (wanted.key() != old.key()) {
      throw new DorisException("Can not change whether " + old.name() + " is a key column");
    } else if (!wanted.aggregation().equals(old.aggregation())) {
      throw new DorisException("Can not change aggregation type");
    } else if (old.nullable() && !wanted.nullable()) {
      throw new DorisException("Can not change from nullable to non-nullable");
    } else if (!Objects.equals(old.defaultText(), wanted.defaultText())) {
      throw new DorisException("Can not change default value");
    } else if (!old.type().canBecome(wanted.type())) {
      throw new DorisException(
          "Can not change "
              + old.type().spelling(SchemaShape.OLD)
              + " to "
              + wanted.type().spelling(SchemaShape.OLD));
    }
    boolean widensVarchar =
        !old.key()
            && old.type().kind() == Type.Kind.VARCHAR
            && wanted.type().kind() == Type.Kind.VARCHAR;
    background |=
        old.nullable() != wanted.nullable() || !(widensVarchar || old.type().equals(wanted.type()));
    put(wanted.withId(old.id()).named(old.name()));
  }

  private void checkMovable(Column column) {
    if (changed.hashColumnIds().contains(column.id())) {
      throw new DorisException("Can not modify or drop distribution column[" + column.name() + "]");
    } else if (changed.partitioning().columnIds().contains(column.id())) {
      throw new DorisException("Can not modify or drop partition column[" + column.name() + "]");
    } else if (isSequence(column)) {
      throw new DorisException("Can not modify or drop sequence column[" + column.name() + "]");
    }
  }

  private void put(Column column) {
    List<Column> columns = new ArrayList<>(changed.columns());
    columns.set(Column.position(columns, column.id()), column);
    changed = changed.withColumns(columns);
  }

  private boolean isSequence(Column column) {
    return changed.property(TableDefinition.SEQUENCE_COLUMN, "").equalsIgnoreCase(column.name());
  }

  private boolean lightChanges() {
    return Boolean.parseBoolean(changed.property("light_schema_change", "true"));
  }
}
