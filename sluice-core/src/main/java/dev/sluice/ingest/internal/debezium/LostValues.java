package dev.sluice.ingest.internal.debezium;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one stream whose values in the lake may be older than the source's, because a change
 * to them was rejected or is missing. An update that leaves such a value out cannot be completed.
 *
 * <p>A row is known by a fingerprint of its key. If the row is not known, or there is no room for
 * it, its whole table is in doubt. Only rows that have come whole since are then trusted, as many
 * as there is room for.
 */
public final class LostValues {
  /** Stands for all of the stream's tables. */
  static final String ANY_TABLE = "";

  private final Room room;
  private final Set<String> doubted = new TreeSet<>();

  /** For each row, the columns that its rejected changes all left as they were. */
  private final Map<Long, List<String>> rows = new HashMap<>();

  private Set<Long> whole = new HashSet<>();

  /** As it is stored. */
  public record Saved(Set<String> doubted, Map<Long, List<String>> rows, Set<Long> whole) {}

  /** The entries that are left for all of a source's streams. Together they take about 2 MiB. */
  static final class Room {
    private int rows = 10_000;
    private int whole = 5_000;
  }

  LostValues(@Nullable Saved saved, Room room) {
    this.room = room;
    if (saved != null) {
      doubted.addAll(saved.doubted());
      rows.putAll(saved.rows());
      whole.addAll(saved.whole());
      room.rows -= rows.size();
      room.whole -= whole.size();
    }
  }

  Saved save() {
    return new Saved(Set.copyOf(doubted), Map.copyOf(rows), Set.copyOf(whole));
  }

  boolean isEmpty() {
    return rows.isEmpty() && doubted.isEmpty();
  }

  /** A change to the row was rejected, which left these columns as they were. */
  void lose(String table, long row, List<String> unchanged) {
    List<String> earlier = rows.get(row);
    if (earlier != null) {
      rows.put(row, earlier.stream().filter(unchanged::contains).toList());
    } else if (room.rows > 0) {
      room.rows--;
      rows.put(row, unchanged);
    } else {
      doubt(table);
    }
  }

  /** A change to some row of the table was rejected, or is missing. */
  void doubt(String table) {
    doubted.add(table);
    if (!whole.isEmpty()) {
      room.whole += whole.size();
      whole = new HashSet<>();
    }
  }

  void truncated(String table) {
    doubted.remove(table);
  }

  /** Whether a known change to the row may have given the column a value that the lake lacks. */
  boolean isLost(long row, String column) {
    List<String> unchanged = rows.get(row);
    return unchanged != null && !unchanged.contains(column);
  }

  /** Whether a change to an unknown row may have been to this one. */
  boolean isInDoubt(String table, long row) {
    return isInDoubt(table) && !whole.contains(row);
  }

  private boolean isInDoubt(String table) {
    return doubted.contains(table) || doubted.contains(ANY_TABLE);
  }

  void forget(long row) {
    room.rows += rows.remove(row) == null ? 0 : 1;
  }

  /** The lake has all of the row's values. */
  void restored(String table, long row) {
    forget(row);
    if (room.whole > 0 && isInDoubt(table) && whole.add(row)) {
      room.whole--;
    }
  }
}
