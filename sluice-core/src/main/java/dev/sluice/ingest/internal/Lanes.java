package dev.sluice.ingest.internal;

import dev.sluice.ingest.Position;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Compares events with how far each lane has got. */
public final class Lanes {
  private Lanes() {}

  /** Whether the event is at or before the last of its lane. One with no position never is. */
  public static boolean cover(Map<String, Position> reached, @Nullable Position event) {
    if (event == null || reached.isEmpty()) {
      return false;
    }
    Position last = reached.get(event.lane());
    return last != null && !event.isAfter(last);
  }
}
