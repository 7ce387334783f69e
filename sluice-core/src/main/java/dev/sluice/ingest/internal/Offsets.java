package dev.sluice.ingest.internal;

import dev.sluice.ingest.Position;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compares events with how far each partition has got. */
public final class Offsets {
  private Offsets() {}

  /** Whether the event is at or before the last of its partition. One with no position never is. */
  public static boolean cover(Map<String, Position> reached, @Nullable Position event) {
    if (event == null || reached.isEmpty()) {
      return false;
    }
    Position last = reached.get(event.lane());
    return last != null && !event.isAfter(last);
  }
}
