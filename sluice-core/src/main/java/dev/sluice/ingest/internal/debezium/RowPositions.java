package dev.sluice.ingest.internal.debezium;

import dev.sluice.ErrorCode;
import dev.sluice.ingest.Position;
import dev.sluice.internal.formats.events.Event;
import dev.sluice.internal.formats.events.Refusal;
import java.util.Map;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/**
 * Gives each event of a message a position of its own, since a batch or a run can end between two
 * of them. The last has the message's. The others go in a second lane beside the message's, where
 * the first number is the message's, and the second is the event's number and a checksum of the
 * events up to it.
 */
public final class RowPositions {
  /** No path or topic has two slashes. */
  private static final String SUFFIX = "//rows";

  private final Map<String, Position> saved;
  private final Checksum checksum = new CRC32C();

  RowPositions(Map<String, Position> saved) {
    this.saved = saved;
  }

  /** Whether it is in such a second lane. */
  public static boolean isInsideMessage(Position position) {
    return position.lane().endsWith(SUFFIX);
  }

  /** The lane of the message that an event came in. */
  static String laneOf(Position position) {
    String lane = position.lane();
    return isInsideMessage(position) ? lane.substring(0, lane.length() - SUFFIX.length()) : lane;
  }

  /** Call it for each event of a message, in order. */
  Position of(Position message, Event event) {
    int index = event.decoded.index();
    boolean isLast = event.decoded.isLast();
    if (index == 0 && isLast) {
      return message;
    } else if (index == 0) {
      checksum.reset();
    }
    checksum.update(event.bytes());
    Position position =
        new Position(
            message.lane() + SUFFIX,
            message.major(),
            (long) index << Integer.SIZE | checksum.getValue());
    Position stop = saved.get(position.lane());
    if (stop != null && stop.major() == message.major()) {
      checkSkipped(stop, position, isLast);
    }
    return isLast ? message : position;
  }

  /** A line at which a run has stopped may be edited, but its first events are skipped. */
  private static void checkSkipped(Position stop, Position now, boolean isLast) {
    long taken = (stop.minor() >>> Integer.SIZE) + 1;
    long seen = (now.minor() >>> Integer.SIZE) + 1;
    if ((seen == taken && !now.equals(stop)) || (seen < taken && isLast)) {
      throw new Refusal(
          ErrorCode.POSITION_LOST,
          "the first %d rows of this message were ingested, and have been changed since. Put them back, and mend only the rows after them"
              .formatted(taken));
    }
  }
}
