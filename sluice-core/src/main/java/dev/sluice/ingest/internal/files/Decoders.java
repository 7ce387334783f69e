package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.internal.batch.Intake;
import dev.sluice.ingest.internal.debezium.DecoderState;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.csv.CsvHeader;
import dev.sluice.internal.json.JsonLines;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The decoder for each layout. They outlast files, since an event in one can be finished in the
 * next.
 */
final class Decoders {
  final RowChanges tagged;

  /** Parses ahead of the source's thread. Null if the ingestion may have only one. */
  final @Nullable Executor helper;

  private final Intake ingestion;
  final TextSettings settings;
  private final DecoderState state;
  private final Map<EventFormat.Kind, EventApplier> events = new EnumMap<>(EventFormat.Kind.class);
  private EventFormat.Kind lastKind = EventFormat.Kind.AUTO;
  private @Nullable JsonRow jsonRow;
  private @Nullable CsvHeader lastHeader;
  private @Nullable CsvColumns lastColumns;

  Decoders(Intake ingestion, TextSettings settings, DecoderState state) {
    this.state = state;
    this.ingestion = ingestion;
    this.settings = settings;
    this.tagged = new RowChanges(ingestion, settings.engine().deadLetter() == null);
    this.helper = ingestion.threads() > 1 ? newHelper() : null;
  }

  /** Its thread ends when it is idle, and holds nothing that needs closing. */
  private static Executor newHelper() {
    return new ThreadPoolExecutor(
        0,
        1,
        100,
        TimeUnit.MILLISECONDS,
        new LinkedBlockingQueue<>(),
        task -> new Thread(task, "sluice-parse"));
  }

  InputRecords open(Text text, Layout layout) {
    if (layout.kind() != lastKind && (events.containsKey(lastKind) || !isRows(layout.kind()))) {
      settle();
    }
    lastKind = layout.kind();
    if (layout.header() != null) {
      return new CsvRows(text, layout.header(), settings.rowLimit(), this);
    }
    JsonLines lines = new JsonLines(text.in(), text.name(), settings.rowLimit(), text.firstLine());
    if (layout.kind() == EventFormat.Kind.JSONL) {
      jsonRow =
          jsonRow != null ? jsonRow : new JsonRow(ingestion, table(text.name()), settings, tagged);
      return new LineRecords(lines, text.name(), jsonRow);
    }
    EventApplier applier =
        events.computeIfAbsent(
            layout.kind(),
            kind ->
                new EventApplier(
                    ingestion, settings.format(), state, kind == EventFormat.Kind.FLATTENED, null));
    EventRecords records = new EventRecords(lines, text.name(), applier);
    applier.lookAheadWith(records::lookAhead);
    return records;
  }

  /** The records, only to be looked at. */
  InputRecords scan(Text text, Layout layout) {
    return layout.header() != null
        ? new CsvRows(text, layout.header(), settings.rowLimit(), this)
        : new LineRecords(
            new JsonLines(text.in(), text.name(), settings.rowLimit(), text.firstLine()),
            text.name(),
            (position, place, line) -> {});
  }

  /** Whether the input that was opened last has plain rows, which name no table. */
  boolean hasPlainRows() {
    return isRows(lastKind);
  }

  private static boolean isRows(EventFormat.Kind kind) {
    return kind == EventFormat.Kind.CSV || kind == EventFormat.Kind.JSONL;
  }

  CsvColumns columns(String file, CsvHeader header, CsvColumns.Sample sample) throws IOException {
    if (lastColumns == null || !header.equals(lastHeader)) {
      lastColumns = new CsvColumns(ingestion, table(file), settings, file, header, sample);
      lastHeader = header;
    }
    return lastColumns;
  }

  private TableIdentifier table(String file) {
    TableIdentifier table =
        ingestion
            .options()
            .table()
            .orElseThrow(
                () ->
                    new SluiceException(
                        ErrorCode.INVALID_ARGUMENT,
                        file
                            + " holds plain rows, which do not name their table. Name it with"
                            + " --table db.t."));
    ingestion.origins().send("", table);
    return table;
  }

  /** Passes on what was held back for the next event, now that none is coming. */
  void settle() {
    events.values().forEach(EventApplier::flush);
    tagged.settle();
  }
}
