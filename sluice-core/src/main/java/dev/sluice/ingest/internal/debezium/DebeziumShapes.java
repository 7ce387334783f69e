package dev.sluice.ingest.internal.debezium;

import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.internal.json.JsonLimits;

/** Tells Debezium's events from plain rows. */
public final class DebeziumShapes {
  private DebeziumShapes() {}

  /**
   * What a line shows its file to hold. {@code AUTO} if it is no row and no event, or is malformed.
   */
  public static EventFormat.Kind kindOf(byte[] text, int from, int to, JsonLimits limits) {
    Message message = new Message(true, limits, new SchemaCache());
    message.load(new byte[0], text, from, to);
    try {
      message.scan();
    } catch (SluiceException e) {
      return EventFormat.Kind.AUTO;
    } catch (Refusal e) {
      // The decoder refuses it too, and knows the place.
      return EventFormat.Kind.DEBEZIUM;
    }
    if (message.action() == Message.Action.NOTHING
        || message.action() == Message.Action.TOMBSTONE) {
      return EventFormat.Kind.AUTO;
    } else if (!message.isFlat() || message.isRecognized()) {
      return EventFormat.Kind.DEBEZIUM;
    }
    return message.hasTracesOfDebezium() ? EventFormat.Kind.FLATTENED : EventFormat.Kind.JSONL;
  }
}
