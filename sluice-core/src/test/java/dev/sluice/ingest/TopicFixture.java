package dev.sluice.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.ingest.internal.debezium.DecoderState;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.ingest.internal.debezium.Streams;
import dev.sluice.internal.formats.events.AvroSchemas;
import dev.sluice.internal.formats.events.EventReader;
import dev.sluice.internal.formats.events.Message;
import dev.sluice.internal.formats.events.SchemaRegistry;
import dev.sluice.internal.io.Failures;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** Ingests messages as a topic has them, with no broker. */
abstract class TopicFixture extends FileFixture {
  private long offset;

  record Sent(byte[] key, byte[] data, String place) implements Message {}

  /** The key or the value may be null. Both are JSON that is written with single quotes. */
  static Sent message(String key, String value) {
    return new Sent(
        key == null ? Message.NONE : json(key).getBytes(UTF_8),
        value == null ? Message.NONE : json(value).getBytes(UTF_8),
        "here");
  }

  static EventApplier applier(Ingestion ingestion, EventFormat format, AvroSchemas registry) {
    DecoderState state = new DecoderState(ingestion, new Streams() {}, null);
    return new EventApplier(
        ingestion, format, state, format.kind() == EventFormat.Kind.FLATTENED, registry);
  }

  IngestResult topic(Sent... messages) {
    EventFormat built = format.build();
    AvroSchemas registry =
        built
            .schemaRegistry()
            .map(address -> new AvroSchemas(new SchemaRegistry(address, Map.of())))
            .orElse(null);
    Queue<Sent> queue = new ArrayDeque<>(List.of(messages));
    return ingest(
        ingestion -> {
          EventApplier applier = applier(ingestion, built, registry);
          EventReader<Sent> reader = applier.read(mayWait -> queue.poll(), later -> {});
          while (Failures.explaining(() -> reader.next() != null)) {
            applier.accept(at(offset++), reader);
          }
          applier.flush();
        });
  }
}
