package dev.sluice.ingest.internal.files;

import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.RowPositions;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Checks the input against tables that a crash left ahead of the checkpoint. Such a table skips
 * events up to its own last position. That is right only if the input turns out to have that very
 * position, hash and all, so until it does no checkpoint may be stored.
 */
final class Replays {
  /** More than can be held back between the reading of a record and its skipping. */
  private static final int RECENT = 16;

  private final @Nullable Position[] recent = new Position[RECENT];
  private final Set<Position> heardOf = new HashSet<>();
  private final Map<String, Queue<Position>> awaited = new HashMap<>();
  private int count;

  /** A table has skipped an event, because it has got this far. */
  void expect(Position last) {
    if (!RowPositions.isInsideMessage(last)
        && heardOf.add(last)
        && !Arrays.asList(recent).contains(last)) {
      awaited
          .computeIfAbsent(
              last.lane(), lane -> new PriorityQueue<>(Comparator.comparingLong(Position::major)))
          .add(last);
    }
  }

  /** Notes a record, and returns whether the tables agree with the input up to it. */
  boolean reach(Position position) {
    recent[count++ & (RECENT - 1)] = position;
    Queue<Position> next = awaited.isEmpty() ? null : awaited.get(position.lane());
    if (next == null || next.element().major() > position.major()) {
      return true;
    } else if (!next.element().equals(position)) {
      return false;
    }
    next.remove();
    if (next.isEmpty()) {
      awaited.remove(position.lane());
    }
    return true;
  }

  boolean isSettled() {
    return awaited.isEmpty();
  }

  /** The first position of a lane that the input has yet to show. */
  Optional<Position> awaited(String lane) {
    return Optional.ofNullable(awaited.get(lane)).map(Queue::element);
  }
}
