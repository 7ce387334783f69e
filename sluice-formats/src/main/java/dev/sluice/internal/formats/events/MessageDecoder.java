package dev.sluice.internal.formats.events;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.Buffer;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.json.LongLine;
import org.jspecify.annotations.Nullable;

/** Gives the events of one message after another. For one thread at a time. */
final class MessageDecoder {
  /** A value of AWS Glue's registry starts with a version, its compression and a UUID. */
  private static final int GLUE_HEADER = 18;

  private final EventSettings settings;
  private final SchemaCache schemas;
  private final Translation translation = new Translation();
  private @Nullable Translator translator;
  private Envelope envelope = Envelope.DEBEZIUM;
  private int index;

  MessageDecoder(EventSettings settings, SchemaCache schemas) {
    this.settings = settings;
    this.schemas = schemas;
  }

  Event newEvent() {
    return new Event(settings.flattened(), settings.limits(), schemas);
  }

  /** Whether the last message has more events. */
  boolean hasNext() {
    return translator != null;
  }

  /** Drops what is left of the last message. */
  void abandon() {
    translator = null;
  }

  /**
   * Decodes the message's first event, or its next if {@link #hasNext}. A fault is left in the
   * event. A value that is over the limit is not read.
   */
  void next(Message message, AvroMessage.@Nullable Schemas avro, Event event) {
    Decoded decoded = event.decoded;
    index = translator == null ? 0 : index + 1;
    decoded.fault = null;
    decoded.layout = null;
    event.useSchemas(schemas);
    try {
      if (translator == null) {
        start(message, avro, event);
      }
      if (translator != null) {
        translate(translator, message, event);
      }
    } catch (SluiceException | Refusal e) {
      decoded.fault = e;
    }
    translator = translator != null && translator.hasNext() ? translator : null;
    decoded.index = index;
    decoded.isLast = translator == null;
    decoded.envelope = envelope;
  }

  private void start(Message message, AvroMessage.@Nullable Schemas avro, Event event) {
    envelope = Envelope.DEBEZIUM;
    if (avro != null) {
      translator = new AvroMessage(message, avro, settings.maxRowSize());
      return;
    }
    boolean isTooLong = message.length() > settings.maxRowSize().bytes();
    int end =
        message.start()
            + Math.min(message.length(), isTooLong ? LongLine.START : Integer.MAX_VALUE);
    event.load(message.key(), message.data(), message.start(), end);
    if (message.length() > 0
        && message.data()[message.start()] < '\t'
        && (settings.registry() == null || !isTooLong)) {
      checkNotFromRegistry(message.value());
    }
    if (isTooLong) {
      throw JsonText.bad(tooLong(settings.maxRowSize()));
    }
    Envelope found = event.scan();
    checkExpected(found, event);
    envelope = found;
    if (found != Envelope.DEBEZIUM) {
      Buffer text = new Buffer(message.length());
      JsonText.load(text, message.data(), message.start(), end);
      translator =
          found == Envelope.CANAL
              ? new CanalMessage(text, settings.limits(), schemas)
              : new MaxwellMessage(text, event.key(), settings.limits());
    }
  }

  static String tooLong(ByteSize limit) {
    return "the event is longer than the limit of %s. Raise --max-row-size".formatted(limit);
  }

  private static void checkNotFromRegistry(byte[] value) {
    if (AvroMessage.isFramed(value)) {
      throw new Refusal(
          ErrorCode.UNSUPPORTED,
          "the value is for a schema registry. If it is Avro, ingest its topic with --format avro"
              + " and --schema-registry URL");
    } else if (value.length >= GLUE_HEADER && value[0] == 3 && (value[1] == 0 || value[1] == 5)) {
      throw UnreadEnvelopes.GLUE.refusal();
    }
  }

  private void checkExpected(Envelope found, Event event) {
    Envelope only = settings.only();
    boolean isEmpty = found == Envelope.DEBEZIUM && event.action() == Event.Action.TOMBSTONE;
    if (only != null && found != only && !isEmpty) {
      throw new Refusal(
          ErrorCode.UNSUPPORTED,
          "this is %s, and --format says %s. Give --format %s, or leave it out"
              .formatted(found.title, only.title, found.flag()));
    }
  }

  private void translate(Translator from, Message message, Event event) {
    translation.clear();
    try {
      from.next(translation);
    } catch (SluiceException e) {
      // A long message can have very many bad rows, so only its first one keeps all of it.
      int kept = Math.min(message.length(), index == 0 ? Integer.MAX_VALUE : LongLine.START);
      event.load(
          translation.key.toByteArray(), message.data(), message.start(), message.start() + kept);
      throw e;
    }
    boolean isWhole = index == 0 && !from.hasNext() && message.length() > 0;
    event.read(translation, isWhole ? message.value() : null);
  }
}
