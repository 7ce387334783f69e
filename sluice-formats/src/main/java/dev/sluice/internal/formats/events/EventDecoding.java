package dev.sluice.internal.formats.events;

import dev.sluice.internal.io.ReadAhead;
import java.io.InterruptedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The decoding of all of one source's messages. For the thread that applies their events. */
public final class EventDecoding {
  /** More helpers would only wait for that thread. */
  private static final int MOST_THREADS = 4;

  final int threads;
  final @Nullable Executor helpers;

  private final EventSettings settings;
  private final SchemaCache schemas = new SchemaCache();
  private final Map<String, RowLayout> layouts = new ConcurrentHashMap<>();
  private final MessageDecoder own;
  private final Event previewed;

  public EventDecoding(EventSettings settings, int threads) {
    this.settings = settings;
    this.threads = Math.min(threads, MOST_THREADS);
    this.helpers = ReadAhead.helpers(this.threads);
    this.own = new MessageDecoder(settings, schemas);
    this.previewed = own.newEvent();
  }

  /** Has later events of this one's table turned into cells of these columns. */
  public void expect(Event event, RowLayout layout) {
    layouts.put(event.origin(), layout);
  }

  public Event newEvent() {
    return own.newEvent();
  }

  /** Decodes a message of JSON out of its turn, and shows those of its events that are sound. */
  public void preview(Message message, Consumer<Event> observer) {
    do {
      own.next(message, null, previewed);
      if (previewed.decoded.fault == null) {
        observer.accept(previewed);
      }
    } while (own.hasNext());
  }

  /** Says that an event is over the limit. */
  public String tooLong() {
    return MessageDecoder.tooLong(settings.maxRowSize());
  }

  <M extends Message> EventBlock<M> newBlock() {
    return new EventBlock<>(new MessageDecoder(settings, schemas.sibling()), layouts);
  }

  /** Null unless the message is Avro. It may wait for the registry, which helpers never do. */
  AvroMessage.@Nullable Schemas schemasOf(Message message) throws InterruptedIOException {
    AvroSchemas registry = settings.registry();
    return registry == null || message.length() > settings.maxRowSize().bytes()
        ? null
        : AvroMessage.schemasOf(message, registry);
  }
}
