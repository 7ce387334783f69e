package dev.sluice.internal.formats.events;

import dev.sluice.internal.io.ReadAhead;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Some messages, and a run of their events. Decoding ahead makes the first run, which mostly is all
 * of them. The reader makes any later one, so a message of very many rows takes no more room.
 */
final class EventBlock<M extends Message> implements ReadAhead.Block {
  /** It takes no more messages once it has this much of them. */
  private static final int MESSAGE_BYTES = 32 << 10;

  /** The blocks that wait should stay in the processor's cache. */
  private static final int MOST_EVENTS = 64;

  private static final int RUN_BYTES = 128 << 10;

  /** What an event takes beside its buffers. */
  private static final int EVENT_BYTES = 1500;

  private final MessageDecoder decoder;
  private final Map<String, RowLayout> layouts;
  private final List<M> messages = new ArrayList<>();
  private final List<AvroMessage.@Nullable Schemas> schemas = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();
  private long messageBytes;
  private boolean decodesAhead;
  private boolean shown;

  /** The message that the decoder is at. */
  private int decoding;

  /** The size of the largest event so far, to which the buffers of each may have grown. */
  private int largest;

  private int runLength;
  private int taken;

  EventBlock(MessageDecoder decoder, Map<String, RowLayout> layouts) {
    this.decoder = decoder;
    this.layouts = layouts;
  }

  /** Whether it has not grown beyond its usual size, and so may be kept for other messages. */
  boolean isReusable() {
    return messageBytes <= RUN_BYTES && (long) largest * events.size() <= 2 * RUN_BYTES;
  }

  void clear(boolean decodeAhead) {
    messages.clear();
    schemas.clear();
    decoder.abandon();
    messageBytes = 0;
    decoding = 0;
    runLength = 0;
    taken = 0;
    decodesAhead = decodeAhead;
    shown = false;
  }

  void add(M message, AvroMessage.@Nullable Schemas avro) {
    messages.add(message);
    schemas.add(avro);
    messageBytes += message.key().length + message.length();
  }

  boolean isFull() {
    return messageBytes >= MESSAGE_BYTES || messages.size() == MOST_EVENTS;
  }

  /** Shows the messages from this one on, unless that has been done. */
  void showOnce(int first, Consumer<M> observer) {
    messages.listIterator(shown ? messages.size() : first).forEachRemaining(observer);
    shown = true;
  }

  List<M> messages() {
    return messages;
  }

  @Override
  public long bytes() {
    return 3 * messageBytes + 2 * RUN_BYTES + MOST_EVENTS * EVENT_BYTES;
  }

  @Override
  public void decode() {
    if (decodesAhead && messageBytes <= RUN_BYTES) {
      decodeRun();
    }
  }

  private void decodeRun() {
    runLength = 0;
    taken = 0;
    for (long bytes = 0;
        decoding < messages.size() && runLength < MOST_EVENTS && bytes < RUN_BYTES; ) {
      if (runLength == events.size()) {
        events.add(decoder.newEvent());
      }
      Event event = events.get(runLength++);
      decoder.next(messages.get(decoding), schemas.get(decoding), event);
      event.decoded.message = decoding;
      decoding += decoder.hasNext() ? 0 : 1;
      if (event.decoded.fault == null && (event.after() != null || event.before() != null)) {
        RowLayout layout = layouts.get(event.origin());
        if (layout != null) {
          layout.encode(event);
        }
      }
      largest = Math.max(largest, event.size());
      bytes += event.size();
    }
  }

  /** The next event of a message. Those of earlier messages are passed over. */
  Event next(int message) {
    while (taken < runLength && events.get(taken).decoded.message < message) {
      taken++;
    }
    if (taken == runLength) {
      if (decoding < message) {
        decoder.abandon();
        decoding = message;
      }
      decodeRun();
    }
    return events.get(taken++);
  }

  /** Gives up the last event that {@link #next} gave, and takes another in its place. */
  void replaceLast(Event spare) {
    events.set(taken - 1, spare);
    largest = Math.max(largest, spare.size());
  }
}
