package dev.sluice.testkit.doris;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Everything about a table but its name and rows.
 *
 * @param hashColumnIds empty for random distribution
 */
record TableDefinition(
    List<Column> columns,
    KeyModel model,
    String comment,
    Partitioning partitioning,
    List<Integer> hashColumnIds,
    String buckets,
    Map<String, String> properties) {
  static final String SEQUENCE_COLUMN = "function_column.sequence_col";
  static final String SEQUENCE_TYPE = "function_column.sequence_type";
  static final String MERGE_ON_WRITE = "enable_unique_key_merge_on_write";

  TableDefinition {
    columns = List.copyOf(columns);
  }

  static Column column(List<Column> columns, String name) {
    return columns.stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() -> new DorisException("Column does not exists: " + name));
  }

  Column column(String name) {
    return column(columns, name);
  }

  Column column(int id) {
    return columns.get(Column.position(columns, id));
  }

  String property(String name, String fallback) {
    return properties.getOrDefault(name, fallback);
  }

  boolean hasSequence() {
    return properties.containsKey(SEQUENCE_COLUMN) || properties.containsKey(SEQUENCE_TYPE);
  }

  TableDefinition withColumns(List<Column> changed) {
    return new TableDefinition(
        changed, model, comment, partitioning, hashColumnIds, buckets, properties);
  }

  TableDefinition withComment(String changed) {
    return new TableDefinition(
        columns, model, changed, partitioning, hashColumnIds, buckets, properties);
  }

  TableDefinition withProperty(String name, String value) {
    Map<String, String> changed = new LinkedHashMap<>(properties);
    changed.put(name, value);
    return new TableDefinition(
        columns, model, comment, partitioning, hashColumnIds, buckets, changed);
  }
}
