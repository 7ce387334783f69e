package dev.sluice.changes.internal;

import dev.sluice.connector.Json;
import dev.sluice.internal.io.Database;
import dev.sluice.internal.io.StoredList;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * The deletes at both ends of a window, on disk, and which of them reach a data file.
 *
 * <p>A position delete reaches files with its sequence number or a lower one. An equality delete
 * reaches only those with a lower one, in its own partition or, if it is global, in any.
 */
final class DeleteIndex {
  private static final String EQUALITY =
      "kind IN ('EQUALITY', 'KEYS') AND scope IN (?, '') AND sequence > ?";
  private static final String WIDE = "kind = 'WIDE_POSITIONS' AND scope = ? AND sequence >= ?";
  private static final String CHANGED = "sides != " + Side.BOTH;

  private final Database scratch;
  private final Schema schema;
  private final Map<String, List<Integer>> equalitySets = new HashMap<>();
  private boolean empty = true;

  private record Entry(DeleteSource delete, Map<Integer, ColumnBounds> bounds) {}

  DeleteIndex(Database scratch, Schema schema) throws IOException {
    this.scratch = scratch;
    this.schema = schema;
    scratch.update(
        "CREATE TABLE deletes (identity TEXT UNIQUE, kind TEXT, sides INT, target TEXT, scope TEXT,"
            + " sequence INT, ids TEXT, json TEXT)");
    scratch.update("CREATE INDEX by_target ON deletes (target) WHERE target IS NOT NULL");
    scratch.update("CREATE INDEX by_scope ON deletes (kind, scope, sequence)");
    scratch.update("CREATE TABLE reached (scope TEXT PRIMARY KEY, sequence INT)");
  }

  /**
   * Takes a delete that is live at some sides, and may be met again for the other.
   *
   * @param keysSuffice whether, should it be new, its keys alone tell what it deletes
   */
  void add(DeleteFile file, DeleteSource delete, int sides, boolean keysSuffice)
      throws IOException {
    List<Integer> bounded =
        delete.kind() == DeleteSource.Kind.WIDE_POSITIONS
            ? List.of(MetadataColumns.DELETE_FILE_PATH.fieldId())
            : delete.equalityIds();
    StoredFile stored = delete.file();
    scratch.update(
        "INSERT INTO deletes VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET sides ="
            + " sides | excluded.sides",
        stored.sequence() + " " + delete.offset() + " " + stored.location(),
        (keysSuffice ? DeleteSource.Kind.KEYS : delete.kind()).name(),
        sides,
        ContentFileUtil.referencedDataFileLocation(file),
        stored.scope(),
        stored.sequence(),
        delete.equalityIds().toString(),
        Json.text(new Entry(delete, ColumnBounds.of(file, bounded))));
    if (!delete.equalityIds().isEmpty()) {
      equalitySets.put(delete.equalityIds().toString(), delete.equalityIds());
    }
    empty = false;
  }

  Collection<List<Integer>> equalitySets() {
    return equalitySets.values();
  }

  boolean hasKeys() throws IOException {
    return scratch.exists("SELECT 1 FROM deletes WHERE kind = 'KEYS'");
  }

  /** Whether a file that is live at both ends may have to be read. */
  boolean mayTouchSurvivors() throws IOException {
    return scratch.exists("SELECT 1 FROM deletes WHERE kind != 'KEYS' AND " + CHANGED);
  }

  List<DeleteSource> naming(StoredFile data) throws IOException {
    return empty
        ? List.of()
        : scratch.list(
            DeleteIndex::delete,
            "SELECT json, kind, sides FROM deletes WHERE target = ? AND sequence >= ?",
            data.location(),
            data.sequence());
  }

  boolean widePositionsChanged(StoredFile data) throws IOException {
    ColumnBounds path = ColumnBounds.only(Types.StringType.get(), data.location());
    return scratch.any(
        row ->
            entry(row).bounds().values().stream()
                .allMatch(bounds -> bounds.mayShareWith(path, Types.StringType.get())),
        "SELECT json FROM deletes WHERE " + WIDE + " AND " + CHANGED,
        data.scope(),
        data.sequence());
  }

  boolean equalityChanged(StoredFile data, DataFile file) throws IOException {
    return scratch.any(
        row -> {
          Map<Integer, ColumnBounds> deleted = entry(row).bounds();
          Map<Integer, ColumnBounds> held = ColumnBounds.of(file, deleted.keySet());
          return deleted.entrySet().stream()
              .allMatch(
                  column ->
                      column
                          .getValue()
                          .mayShareWith(
                              held.get(column.getKey()), schema.findType(column.getKey())));
        },
        "SELECT json FROM deletes WHERE kind = 'EQUALITY' AND scope IN (?, '') AND sequence > ? AND"
            + " "
            + CHANGED,
        data.scope(),
        data.sequence());
  }

  /** Also notes that the plan needs those deletes. */
  FileTask.Reach reach(StoredFile data, boolean equalityChanged) throws IOException {
    if (empty) {
      return FileTask.Reach.NONE;
    }
    scratch.update(
        "INSERT INTO reached VALUES (?1, ?2), ('', ?2) ON CONFLICT DO UPDATE SET sequence ="
            + " min(sequence, ?2)",
        data.scope(),
        data.sequence());
    List<List<Integer>> equality = new ArrayList<>();
    for (List<Integer> ids : equalitySets.values()) {
      if (scratch.exists(
          "SELECT 1 FROM deletes WHERE " + EQUALITY + " AND ids = ?",
          data.scope(),
          data.sequence(),
          ids.toString())) {
        equality.add(ids);
      }
    }
    return new FileTask.Reach(
        scratch.exists("SELECT 1 FROM deletes WHERE " + WIDE, data.scope(), data.sequence()),
        equality,
        equalityChanged);
  }

  /** Copies the deletes that name no data file and that the plan needs. */
  void copyTo(StoredList<DeleteSource> plan) throws IOException {
    scratch.any(
        row -> {
          plan.add(delete(row));
          return false;
        },
        "SELECT json, kind, sides FROM deletes LEFT JOIN reached USING (scope) WHERE kind = 'KEYS'"
            + " OR (target IS NULL AND deletes.sequence >= reached.sequence)");
  }

  private static Entry entry(ResultSet row) throws SQLException, IOException {
    return Json.read(row.getBytes(1), Entry.class);
  }

  private static DeleteSource delete(ResultSet row) throws SQLException, IOException {
    return entry(row).delete().as(DeleteSource.Kind.valueOf(row.getString(2)), row.getInt(3));
  }
}
