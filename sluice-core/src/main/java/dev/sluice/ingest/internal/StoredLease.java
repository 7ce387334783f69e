package dev.sluice.ingest.internal;

import dev.sluice.ingest.Position;
import dev.sluice.lake.internal.SluiceProperties;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A source's property in a table: who may commit, and a copy of the last watermark that outlives
 * expiry.
 *
 * @param last null until the source's first snapshot
 */
public record StoredLease(
    int format,
    String stream,
    long epoch,
    @Nullable Watermark last,
    @Nullable Long snapshotId,
    Shape shape) {
  static final int FORMAT = SluiceProperties.HOLD_FORMAT;

  /**
   * How the source's table was when its last event was applied.
   *
   * @param types the source's type, or nothing for a nested one, by the id of each field that it
   *     had a column for; and nothing under the negative id of each that it lacked, but that has
   *     values in the lake. Null if not known
   */
  public record Shape(List<Integer> key, @Nullable Map<Integer, String> types) {
    public static final Shape UNKNOWN = new Shape(List.of(), null);

    public boolean mayHaveValues(int fieldId) {
      return types == null || types.containsKey(fieldId) || types.containsKey(-fieldId);
    }

    public Shape emptied() {
      return types == null ? this : new Shape(key, new TreeMap<>(types).tailMap(0));
    }
  }

  /** By lane, the last event in the watermark. */
  public Map<String, Position> positions() {
    return last == null
        ? Map.of()
        : last.positions().stream()
            .collect(
                Collectors.toMap(
                    Position::lane,
                    position -> position,
                    (first, second) -> second,
                    LinkedHashMap::new));
  }

  public long batches() {
    return last == null ? 0 : last.batch();
  }
}
