package dev.sluice.ingest;

import static java.util.Objects.requireNonNull;

/**
 * An event's place in its source. A lane, such as a file, a partition of a topic or a database's
 * log, gives its events in ascending order of two numbers, and gives an event the same position
 * whenever it is read. Positions in different lanes have no order.
 */
public record Position(String lane, long major, long minor) {
  public Position {
    requireNonNull(lane, "lane");
  }

  /** Whether this comes after a position of the same lane. */
  public boolean isAfter(Position other) {
    return major != other.major ? major > other.major : minor > other.minor;
  }
}
