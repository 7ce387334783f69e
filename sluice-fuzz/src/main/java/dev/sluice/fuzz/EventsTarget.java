package dev.sluice.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sluice.ByteSize;
import dev.sluice.ErrorCode;
import dev.sluice.MemoryBudget;
import dev.sluice.Progress;
import dev.sluice.Resources;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.IngestOptions;
import dev.sluice.ingest.Ingester;
import dev.sluice.ingest.Ingestion;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.debezium.DecoderState;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.ingest.internal.debezium.Streams;
import dev.sluice.internal.formats.events.AvroSchemas;
import dev.sluice.internal.formats.events.EventReader;
import dev.sluice.internal.formats.events.Message;
import dev.sluice.lake.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;

/**
 * Lines of Debezium's, Canal's or Maxwell's JSON, into a real ingestion that is never committed. A
 * line may also be Avro, whose schema is the last line.
 */
public final class EventsTarget {
  private static final Path FOLDER = Scratch.folder();
  private static final Lake LAKE = Lake.local(FOLDER);

  private record Line(String text) implements Message {
    @Override
    public byte[] data() {
      return text.getBytes(ISO_8859_1);
    }

    @Override
    public String place() {
      return "an event";
    }
  }

  private EventsTarget() {}

  public static void fuzzerTestOneInput(byte[] content) throws IOException {
    Resources resources =
        new Resources(MemoryBudget.of(ByteSize.mebibytes(16)), 1, FOLDER.resolve("spill"));
    IngestOptions options = IngestOptions.builder().key(null, List.of("id")).build();
    try (Ingestion ingestion =
        new Ingester(LAKE, resources, FOLDER.resolve("state"))
            .open("fuzz", options, Progress.NONE)) {
      List<String> all = List.of(new String(content, ISO_8859_1).split("\n", -1));
      EventApplier applier =
          new EventApplier(
              ingestion,
              EventFormat.DEFAULTS,
              new DecoderState(ingestion, new Streams() {}, null),
              false,
              new AvroSchemas(id -> all.get(all.size() - 1)));
      Iterator<String> lines = all.iterator();
      EventReader<Line> reader =
          applier.read(mayWait -> lines.hasNext() ? new Line(lines.next()) : null, later -> {});
      for (long offset = 0; reader.next() != null; offset++) {
        applier.accept(new Position("lane", offset, 0), reader);
      }
      applier.flush();
    } catch (SluiceException e) {
      if (e.code().kind() == ErrorCode.Kind.FAILED) {
        throw e;
      }
    }
  }
}
