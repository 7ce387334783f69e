package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The three ways Doris describes a table: {@code _schema}, DESC and SHOW CREATE TABLE. */
final class Descriptions {
  private static final Type DEFAULT_DECIMAL = Type.of(Type.Kind.DECIMAL, 9, 0);

  private Descriptions() {}

  static Map<String, Object> schema(Table table, SchemaShape shape) {
    TableDefinition definition = table.definition;
    List<Map<String, Object>> columns =
        definition.columns().stream().map(column -> property(definition, column, shape)).toList();
    String keysType = definition.model().keysType;
    Map<String, Object> data =
        Json.object("keysType", keysType, "properties", columns, "status", 200);
    if (shape == SchemaShape.NEW) {
      Map<String, Object> index =
          Json.object(
              "keys_type", keysType, "schema_version", table.schemaVersion, "columns", columns);
      data.put("schema_version", table.schemaVersion);
      data.put("materialized_indexes", Json.object(table.name, index));
    }
    return data;
  }

  private static Map<String, Object> property(
      TableDefinition table, Column column, SchemaShape shape) {
    Type type = column.type();
    String aggregation = aggregation(table, column);
    Map<String, Object> property =
        Json.object(
            "name",
            column.name(),
            "type",
            type.internalName(shape),
            "comment",
            column.comment(),
            "aggregation_type",
            aggregation.equals("NONE") ? "" : aggregation);
    if (type.kind() == Type.Kind.DECIMAL) {
      property.put("precision", Integer.toString(type.size()));
      property.put("scale", Integer.toString(type.scale()));
    }
    if (shape == SchemaShape.NEW) {
      property.put("is_nullable", yesOrNo(column.nullable()));
      property.put("is_key", yesOrNo(column.key()));
      property.put("column_uid", Integer.toString(column.id()));
    }
    return property;
  }

  static Result describe(Table table, Settings settings) {
    List<List<Object>> rows = new ArrayList<>();
    for (Column column : table.definition.columns()) {
      rows.add(
          Arrays.asList(
              column.name(),
              settings.release == Release.EARLY_2_1 && column.type().equals(DEFAULT_DECIMAL)
                  ? "DECIMAL"
                  : column.type().spelling(settings.schemaShape),
              yesOrNo(column.nullable()),
              String.valueOf(column.key()),
              column.defaultText(),
              Stream.of(
                      aggregation(table.definition, column),
                      column.autoIncrement() ? "AUTO_INCREMENT" : "",
                      column.generatedFrom().isEmpty() ? "" : "STORED GENERATED")
                  .filter(extra -> !extra.isEmpty())
                  .collect(Collectors.joining(","))));
    }
    return Result.ofText(List.of("Field", "Type", "Null", "Key", "Default", "Extra"), rows);
  }

  /**
   * The first column of DESC ALL: each index's name, and then nothing for its other rows. The index
   * that a change of columns is filling is among them.
   */
  static Result indexes(Table table) {
    List<String> names = new ArrayList<>(List.of(table.name));
    names.addAll(table.rollups);
    if (table.rewriting) {
      names.add("__doris_shadow_" + table.name);
    }
    return Result.ofText(
        List.of("IndexName"),
        names.stream()
            .flatMap(index -> Stream.of(List.<Object>of(index), List.<Object>of("")))
            .toList());
  }

  static Result showCreate(Table table, SchemaShape shape) {
    TableDefinition definition = table.definition;
    List<String> lines = new ArrayList<>();
    lines.add("CREATE TABLE " + name(table.name) + " (");
    lines.add(
        definition.columns().stream()
            .map(column -> "  " + declaration(column, shape))
            .collect(Collectors.joining(",\n")));
    lines.add(") ENGINE=OLAP");
    List<Integer> keys = definition.columns().stream().filter(Column::key).map(Column::id).toList();
    if (!keys.isEmpty()) {
      lines.add(definition.model() + " KEY" + names(definition, keys));
    }
    if (!definition.comment().isEmpty()) {
      lines.add("COMMENT '" + definition.comment().replace("\"", "\\\"") + "'");
    }
    if (!definition.partitioning().kind().isEmpty()) {
      lines.add(partitions(definition));
    }
    List<Integer> hashed = definition.hashColumnIds();
    lines.add(
        "DISTRIBUTED BY "
            + (hashed.isEmpty() ? "RANDOM" : "HASH" + names(definition, hashed))
            + " BUCKETS "
            + definition.buckets());
    lines.add(properties(definition));
    return Result.ofText(
        List.of("Table", "Create Table"), List.of(List.of(table.name, String.join("\n", lines))));
  }

  private static String declaration(Column column, SchemaShape shape) {
    String defaultText = column.defaultText();
    return name(column.name())
        + " "
        + column.type().spelling(shape)
        + (column.aggregation().isEmpty() ? "" : " " + column.aggregation())
        + (column.generatedFrom().isEmpty() ? "" : " AS (" + name(column.generatedFrom()) + ")")
        + (column.nullable() ? " NULL" : " NOT NULL")
        + (column.autoIncrement() ? " AUTO_INCREMENT" : "")
        + (defaultText == null ? "" : " DEFAULT \"" + defaultText + "\"")
        + (column.comment().isEmpty() ? "" : " COMMENT " + literal(column.comment(), "\""));
  }

  private static String partitions(TableDefinition table) {
    Partitioning partitioning = table.partitioning();
    Type type = table.column(partitioning.columnIds().get(0)).type();
    List<Object> bounds = Objects.requireNonNullElse(partitioning.bounds(), List.of());
    StringJoiner out = new StringJoiner(",\n", "\n(", ")");
    for (int i = 0; i < bounds.size(); i++) {
      out.add(
          "PARTITION p" + i + " VALUES LESS THAN ('" + Rendering.text(bounds.get(i), type) + "')");
    }
    return partitioning.kind() + names(table, partitioning.columnIds()) + out;
  }

  private static String properties(TableDefinition table) {
    Map<String, String> shown = new LinkedHashMap<>();
    shown.put(
        "replication_allocation",
        "tag.location.default: " + table.property("replication_num", "3"));
    if (table.model() == KeyModel.UNIQUE) {
      shown.put(TableDefinition.MERGE_ON_WRITE, "true");
    }
    shown.put("light_schema_change", "true");
    shown.putAll(table.properties());
    shown.remove("replication_num");
    StringJoiner out = new StringJoiner(",\n", "PROPERTIES (\n", "\n);");
    shown.forEach((key, value) -> out.add(literal(key, "\"") + " = " + literal(value, "\"")));
    return out.toString();
  }

  private static String aggregation(TableDefinition table, Column column) {
    if (column.key() || table.model() == KeyModel.AGGREGATE) {
      return column.aggregation();
    }
    return Boolean.parseBoolean(table.property(TableDefinition.MERGE_ON_WRITE, "true"))
        ? "NONE"
        : "REPLACE";
  }

  private static String names(TableDefinition table, List<Integer> ids) {
    return ids.stream()
        .map(id -> name(table.column(id).name()))
        .collect(Collectors.joining(", ", "(", ")"));
  }

  private static String name(String name) {
    return "`" + name.replace("`", "``") + "`";
  }

  private static String literal(String text, String quote) {
    return quote + text.replace("\\", "\\\\").replace(quote, "\\" + quote) + quote;
  }

  private static String yesOrNo(boolean flag) {
    return flag ? "Yes" : "No";
  }
}
