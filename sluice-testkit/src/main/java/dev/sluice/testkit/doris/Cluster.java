package dev.sluice.testkit.doris;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/** The state that all servers share. Everything reachable from it is guarded by its monitor. */
final class Cluster {
  static final LocalDateTime START = LocalDateTime.of(2026, 1, 1, 0, 0);

  final Settings settings;
  final Pending pending;
  final Queue<String> cancellations = new ArrayDeque<>();
  private final Map<String, Database> databases = new HashMap<>();
  private LocalDateTime now = START;
  private long lastId = 1000;

  Cluster(Settings settings) {
    this.settings = settings;
    pending = new Pending(settings);
  }

  long nextId() {
    return ++lastId;
  }

  LocalDateTime now() {
    return now;
  }

  void advanceClock(Duration time) {
    now = now.plus(time);
    databases.values().forEach(database -> database.transactions.timeOut());
  }

  void forgetLabels() {
    databases.values().forEach(database -> database.transactions.forgetFinished());
  }

  void syncFollowers() {
    for (Database database : databases.values()) {
      database.tables.values().forEach(table -> table.rowsAtLastSync = table.storage.size());
    }
  }

  boolean hasDatabase(String name) {
    return databases.containsKey(name);
  }

  void createDatabase(String name) {
    databases.putIfAbsent(name, new Database(this));
  }

  Database database(String name) {
    Database database = databases.get(name);
    if (database == null) {
      throw new DorisException("unknown databases, dbName=" + name);
    }
    return database;
  }

  Table table(String database, String name) {
    Table table = database(database).tables.get(name);
    if (table == null) {
      throw new DorisException("table not found, tableName=" + name);
    }
    return table;
  }
}
