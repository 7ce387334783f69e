package dev.sluice.internal.formats.events;

import dev.sluice.SluiceException;
import dev.sluice.internal.json.JsonLimits;
import java.util.Optional;

/** Tells change events from plain rows. */
public final class EventShapes {
  /** How many lines are looked at. The first ones may be transaction markers, or unmarked rows. */
  private static final int MOST_LINES = 100;

  private static final int MOST_DEPTH = 64;

  /** What some lines of JSON hold. */
  public enum Shape {
    /** Nothing that tells: heartbeats, tombstones or malformed text. */
    UNKNOWN,
    ROWS,
    /** Debezium's flattened rows, not all of which say what happened to them. */
    FLATTENED,
    /** Events that each show their format, whether Sluice reads that or not. */
    EVENTS
  }

  private EventShapes() {}

  /** What the first lines of a text hold. The last one counts even if it has no line break. */
  public static Shape of(byte[] text, int from, int to, JsonLimits limits) {
    Event event = new Event(true, limits, new SchemaCache());
    Shape found = Shape.UNKNOWN;
    int start = from;
    int rows = 0;
    for (int at = from; at <= to && rows < MOST_LINES; at++) {
      if (at == to || text[at] == '\n') {
        Shape shape = ofLine(event, text, start, at);
        if (shape == Shape.EVENTS && found == Shape.ROWS && event.isMarked()) {
          return Shape.FLATTENED;
        } else if (shape == Shape.EVENTS || shape == Shape.FLATTENED) {
          return shape;
        } else if (shape == Shape.ROWS) {
          found = shape;
          rows++;
        }
        start = at + 1;
      }
    }
    return found;
  }

  private static Shape ofLine(Event event, byte[] text, int from, int to) {
    event.load(Message.NONE, text, from, to);
    try {
      if (event.scan() != Envelope.DEBEZIUM) {
        return Shape.EVENTS;
      }
    } catch (SluiceException e) {
      return Shape.UNKNOWN;
    } catch (Refusal e) {
      // The decoder refuses it too, and knows the place.
      return Shape.EVENTS;
    }
    if (event.action() == Event.Action.NOTHING || event.action() == Event.Action.TOMBSTONE) {
      return Shape.UNKNOWN;
    } else if (!event.isFlat() || event.isRecognized()) {
      return Shape.EVENTS;
    }
    return event.hasTracesOfDebezium() ? Shape.FLATTENED : Shape.ROWS;
  }

  /**
   * The name of the format, if an object is a change event and so must not be loaded as a row. It
   * reads as in "this is Canal's JSON".
   */
  public static Optional<String> nameOf(byte[] text, int from, int to) {
    Event event = new Event(true, new JsonLimits(Integer.MAX_VALUE, MOST_DEPTH), new SchemaCache());
    event.load(Message.NONE, text, from, to);
    try {
      Envelope envelope = event.scan();
      boolean isEvent =
          envelope != Envelope.DEBEZIUM
              || (event.isFlat() ? event.isRecognized() : event.source() != null);
      return isEvent ? Optional.of(envelope.title) : Optional.empty();
    } catch (SluiceException e) {
      return Optional.empty();
    } catch (Refusal e) {
      return Optional.of(e.subject());
    }
  }
}
