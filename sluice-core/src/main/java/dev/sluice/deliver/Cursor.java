package dev.sluice.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.internal.io.Json;
import java.io.IOException;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** How far a target has followed a table. Immutable. */
public final class Cursor {
  private static final int FORMAT = 1;

  private final Stored stored;

  private record Stored(
      int format,
      String tableUuid,
      @Nullable Long snapshotId,
      int schemaId,
      long windows,
      long rows) {}

  private Cursor(Stored stored) {
    this.stored = stored;
  }

  /** The cursor after a window that brought the target to the table's current snapshot. */
  static Cursor after(@Nullable Cursor previous, Table table, long addedRows) {
    Snapshot snapshot = table.currentSnapshot();
    return new Cursor(
        new Stored(
            FORMAT,
            table.uuid().toString(),
            snapshot == null ? null : snapshot.snapshotId(),
            table.schema().schemaId(),
            previous == null ? 1 : previous.stored.windows() + 1,
            previous == null ? addedRows : previous.rows() + addedRows));
  }

  /** Reads what {@link #toJson} wrote, in this release or an earlier one. */
  public static Cursor fromJson(String json) throws IOException {
    return new Cursor(
        Json.readVersioned(json.getBytes(UTF_8), Stored.class, FORMAT, "The delivery cursor"));
  }

  public String toJson() {
    return Json.text(stored);
  }

  public UUID tableUuid() {
    return UUID.fromString(stored.tableUuid());
  }

  /** Empty if the table had no snapshot yet. */
  public OptionalLong snapshotId() {
    return stored.snapshotId() == null
        ? OptionalLong.empty()
        : OptionalLong.of(stored.snapshotId());
  }

  /** How many rows the target holds at this cursor. */
  public long rows() {
    return stored.rows();
  }

  int schemaId() {
    return stored.schemaId();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Cursor cursor && stored.equals(cursor.stored);
  }

  @Override
  public int hashCode() {
    return stored.hashCode();
  }

  @Override
  public String toString() {
    return toJson();
  }
}
