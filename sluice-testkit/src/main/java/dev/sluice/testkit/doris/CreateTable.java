package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** The rest of a statement that began with CREATE TABLE. */
record CreateTable(Cluster cluster, Tokens tokens, String database) {
  private static final Set<String> RESERVED = Set.of("from", "group", "key", "order", "select");

  void run() {
    boolean mayExist = tokens.accept("IF", "NOT", "EXISTS");
    TableName name = TableName.parse(tokens, database);
    Casts casts = new Casts(cluster.settings);
    TableDefinition definition =
        tokens.accept("LIKE")
            ? reparsed(TableName.parse(tokens, database).find(cluster).definition)
            : definition(casts);
    tokens.end();
    TableRules.checkName("table", name.table(), 64);
    TableRules.checkColumns(definition, casts);
    TableRules.checkLayout(definition);
    Map<String, Table> tables = name.siblings(cluster);
    if (!tables.containsKey(name.table())) {
      TableRules.checkProperties(definition, cluster.settings.backendCount);
      tables.put(name.table(), new Table(name.table(), definition, cluster.settings));
    } else if (!mayExist) {
      throw new DorisException("Table '" + name.table() + "' already exists");
    }
  }

  /** LIKE prints the table's DDL and parses it again, with the comment and field names bare. */
  private static TableDefinition reparsed(TableDefinition table) {
    if (table.comment().contains("'")
        || table.columns().stream().anyMatch(column -> needsQuotes(column.type()))) {
      throw new DorisException("Failed to execute CREATE TABLE LIKE. Reason: Syntax error");
    }
    return table.withComment(new Tokens("'" + table.comment() + "'").literal());
  }

  private static boolean needsQuotes(Type type) {
    return type.fieldNames().stream()
            .anyMatch(name -> RESERVED.contains(name) || !name.matches("[\\p{L}\\w]+"))
        || type.children().stream().anyMatch(CreateTable::needsQuotes);
  }

  private TableDefinition definition(Casts casts) {
    List<Column> columns = new ArrayList<>();
    tokens.expect("(");
    do {
      columns.add(Column.parse(tokens, columns.size()));
    } while (tokens.accept(","));
    tokens.expect(")");
    tokens.accept("ENGINE", "=", "OLAP");
    boolean keyless = tokens.at("DISTRIBUTED") || tokens.at("COMMENT");
    KeyModel model =
        keyless
            ? KeyModel.DUPLICATE
            : Arrays.stream(KeyModel.values())
                .filter(each -> tokens.accept(each.name(), "KEY"))
                .findFirst()
                .orElseThrow(tokens::unexpected);
    markKeys(columns, keyless ? List.of() : tokens.names());
    String comment = tokens.accept("COMMENT") ? tokens.literal() : "";
    Function<String, Column> lookUp = name -> TableDefinition.column(columns, name);
    Partitioning partitioning = Partitioning.parse(tokens, lookUp, casts);
    tokens.expect("DISTRIBUTED", "BY");
    List<Integer> hashed = List.of();
    if (!tokens.accept("RANDOM")) {
      tokens.expect("HASH");
      hashed = tokens.names().stream().map(lookUp).map(Column::id).toList();
    }
    return new TableDefinition(
        columns, model, comment, partitioning, hashed, buckets(), tokens.properties());
  }

  private String buckets() {
    if (!tokens.accept("BUCKETS")) {
      return "10";
    } else if (tokens.accept("AUTO")) {
      return "AUTO";
    }
    int count = tokens.integer();
    if (count == 0) {
      throw new DorisException("The number of buckets must be greater than zero");
    }
    return Integer.toString(count);
  }

  private static void markKeys(List<Column> columns, List<String> keys) {
    for (int i = 0; i < Math.max(columns.size(), keys.size()); i++) {
      if (i < keys.size()
          && i < columns.size()
          && columns.get(i).name().equalsIgnoreCase(keys.get(i))) {
        columns.set(i, columns.get(i).asKey());
      } else if (i < keys.size() || columns.get(i).key()) {
        throw new DorisException("Key columns should be a ordered prefix of the schema.");
      }
    }
  }
}
