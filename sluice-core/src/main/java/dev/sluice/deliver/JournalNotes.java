package dev.sluice.deliver;

import dev.sluice.internal.io.Database;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The notes of one scope in a journal. */
record JournalNotes(Database database, String scope) implements Notes {
  static void createTable(Database database) throws IOException {
    database.update(
        "CREATE TABLE IF NOT EXISTS notes (scope TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY"
            + " (scope, name))");
  }

  @Override
  public Optional<String> get(String name) throws IOException {
    return database
        .list(
            row -> row.getString(1),
            "SELECT value FROM notes WHERE scope = ? AND name = ?",
            scope,
            name)
        .stream()
        .findFirst();
  }

  @Override
  public void put(String name, String value) throws IOException {
    database.update("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", scope, name, value);
  }

  @Override
  public void remove(String name) throws IOException {
    database.update("DELETE FROM notes WHERE scope = ? AND name = ?", scope, name);
  }

  @Override
  public Map<String, String> startingWith(String prefix) throws IOException {
    Map<String, String> found = new TreeMap<>();
    database
        .list(
            row -> Map.entry(row.getString(1), row.getString(2)),
            "SELECT name, value FROM notes WHERE scope = ?1 AND substr(name, 1, length(?2)) = ?2",
            scope,
            prefix)
        .forEach(note -> found.put(note.getKey(), note.getValue()));
    return found;
  }

  boolean isEmpty() throws IOException {
    return !database.exists("SELECT 1 FROM notes WHERE scope = ?", scope);
  }

  void clear() throws IOException {
    database.update("DELETE FROM notes WHERE scope = ?", scope);
  }
}
