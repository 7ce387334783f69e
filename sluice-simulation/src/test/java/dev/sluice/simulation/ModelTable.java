package dev.sluice.simulation;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;

/** What a table must hold, now and at each of its snapshots. */
final class ModelTable {
  final TableIdentifier name;
  final boolean keyed;
  final List<Row> rows = new ArrayList<>();

  /** Another engine knows a delivery's snapshot only by its tag, which a fault can have lost. */
  boolean expiredByOthers;

  private final Map<Long, List<Row>> history = new LinkedHashMap<>();

  ModelTable(TableIdentifier name, boolean keyed) {
    this.name = name;
    this.keyed = keyed;
  }

  List<String> key() {
    return keyed ? List.of("id") : List.of();
  }

  boolean has(long id) {
    return keyed && rows.stream().anyMatch(row -> row.id() == id);
  }

  void put(Row row) {
    if (keyed) {
      delete(row.id());
    }
    rows.add(row);
  }

  void delete(long id) {
    rows.removeIf(row -> row.id() == id);
  }

  ModelTable copy() {
    ModelTable copy = new ModelTable(name, keyed);
    copy.rows.addAll(rows);
    return copy;
  }

  void reached(Snapshot snapshot) {
    history.put(snapshot.snapshotId(), List.copyOf(rows));
  }

  List<Row> rowsAt(OptionalLong snapshotId) {
    return snapshotId.isEmpty() ? List.of() : history.get(snapshotId.getAsLong());
  }
}
