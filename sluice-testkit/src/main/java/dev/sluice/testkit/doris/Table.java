package dev.sluice.testkit.doris;

import java.util.Set;
import java.util.TreeSet;

/** A table: the current definition and rows under a name. */
final class Table {
  final Set<String> rollups = new TreeSet<>();
  String name;
  TableDefinition definition;
  Storage storage;
  int schemaVersion;
  int nextColumnId;
  int rowsAtLastSync;
  boolean changing;

  /** Whether the job that is changing it is a change of columns. */
  boolean rewriting;

  Table(String name, TableDefinition definition, Settings settings) {
    this.name = name;
    this.definition = definition;
    storage = new Storage(definition, settings);
    nextColumnId = definition.columns().stream().mapToInt(Column::id).max().orElse(0) + 1;
  }

  void redefine(TableDefinition changed) {
    storage.redefine(changed);
    definition = changed;
    schemaVersion++;
  }

  void checkIdle() {
    if (changing) {
      throw new DorisException(
          "Table[" + name + "]'s state(SCHEMA_CHANGE) is not NORMAL. Do not allow doing ALTER ops");
    }
  }
}
