package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A database's tables, and the histories that outlive them. */
final class Database {
  final Map<String, Table> tables = new TreeMap<>();
  final List<SchemaChange> schemaChanges = new ArrayList<>();
  final Transactions transactions;

  Database(Cluster cluster) {
    transactions = new Transactions(cluster);
  }
}
