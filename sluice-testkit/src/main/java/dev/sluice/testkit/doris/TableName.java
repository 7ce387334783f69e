package dev.sluice.testkit.doris;

import java.util.Map;

/** A table as a statement names it. SQL words its errors differently from the HTTP endpoints. */
record TableName(String database, String table) {
  static TableName parse(Tokens tokens, String currentDatabase) {
    String first = tokens.name();
    return tokens.accept(".")
        ? new TableName(first, tokens.name())
        : new TableName(currentDatabase, first);
  }

  static Database database(Cluster cluster, String name) {
    if (!cluster.hasDatabase(name)) {
      throw new DorisException(
          name.isEmpty() ? "No database selected" : "Unknown database '" + name + "'");
    }
    return cluster.database(name);
  }

  Map<String, Table> siblings(Cluster cluster) {
    return database(cluster, database).tables;
  }

  Table find(Cluster cluster) {
    Table found = siblings(cluster).get(table);
    if (found == null) {
      throw new DorisException("Unknown table '" + table + "'");
    }
    return found;
  }
}
