package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.internal.batch.BatchIngestion;
import dev.sluice.ingest.internal.debezium.DecoderState;
import dev.sluice.ingest.internal.debezium.EventApplier;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.ReadAhead;
import dev.sluice.internal.json.JsonLines;
import java.io.Closeable;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The decoder for each layout. They outlast files, since an event in one can be finished in the
 * next.
 */
final class Decoders {
  final RowChanges tagged;

  /** Parses ahead of the source's thread. Null if the ingestion may have only one. */
  private final @Nullable Executor helper;

  private final BatchIngestion ingestion;
  private final TextSettings settings;
  private final DecoderState state;
  private final Map<EventFormat.Kind, EventApplier> events = new EnumMap<>(EventFormat.Kind.class);
  private EventFormat.Kind lastKind = EventFormat.Kind.AUTO;
  private @Nullable RowTable table;
  private @Nullable JsonRowColumns jsonColumns;

  /**
   * An input that is being read.
   *
   * @param layout with which to read on in it later
   * @param start what holds the copy of its start, if there is one
   */
  record Opened(InputRecords records, Layout layout, @Nullable CsvStart start)
      implements Closeable {
    @Override
    public void close() throws IOException {
      if (start != null) {
        start.close();
      }
    }
  }

  Decoders(BatchIngestion ingestion, TextSettings settings, DecoderState state) {
    this.state = state;
    this.ingestion = ingestion;
    this.settings = settings;
    this.tagged = new RowChanges(ingestion, settings.engine().deadLetter() == null);
    this.helper = ReadAhead.helpers(ingestion.threads());
  }

  Opened open(Text text, Layout layout) throws IOException {
    if (layout.kind() != lastKind && (events.containsKey(lastKind) || !isRows(layout.kind()))) {
      settle();
    }
    lastKind = layout.kind();
    if (layout.kind() == EventFormat.Kind.CSV) {
      return openCsv(text, layout, true);
    }
    return new Opened(openJson(text, layout), layout, null);
  }

  private Opened openCsv(Text text, Layout layout, boolean decodes) throws IOException {
    if (layout.csv() != null) {
      return new Opened(csvRecords(text, layout.csv(), decodes), layout, null);
    }
    try (Closer undo = new Closer()) {
      CsvStart start = undo.add(new CsvStart(text, table(text.name())));
      CsvReading csv = new CsvReading(start);
      Opened opened =
          new Opened(csvRecords(start.text(), csv, decodes), new Layout(layout.kind(), csv), start);
      undo.transfer();
      return opened;
    }
  }

  private InputRecords csvRecords(Text text, CsvReading csv, boolean decodes) {
    return new RowRecords<>(
        new CsvSource(text, csv.input(), settings.csv(), decodes ? csv : null),
        text.name(),
        tagged,
        helper);
  }

  private InputRecords openJson(Text text, Layout layout) {
    JsonLines lines = new JsonLines(text.in(), text.name(), settings.rowLimit(), text.firstLine());
    if (layout.kind() == EventFormat.Kind.JSONL) {
      jsonColumns = jsonColumns != null ? jsonColumns : new JsonRowColumns(table(text.name()));
      return new RowRecords<>(
          new JsonSource(lines, text.name(), jsonColumns), text.name(), tagged, helper);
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
  Opened scan(Text text, Layout layout) throws IOException {
    if (layout.kind() == EventFormat.Kind.CSV) {
      return openCsv(text, layout, false);
    }
    JsonLines lines = new JsonLines(text.in(), text.name(), settings.rowLimit(), text.firstLine());
    return new Opened(
        new RowRecords<>(new JsonSource(lines, text.name(), null), text.name(), tagged, null),
        layout,
        null);
  }

  /** Whether the input that was opened last has plain rows, which name no table. */
  boolean hasPlainRows() {
    return isRows(lastKind);
  }

  private static boolean isRows(EventFormat.Kind kind) {
    return kind == EventFormat.Kind.CSV || kind == EventFormat.Kind.JSONL;
  }

  private RowTable table(String file) {
    TableIdentifier name =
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
    if (table == null) {
      ingestion.origins().send("", name);
      table = new RowTable(ingestion, settings, name);
    }
    return table;
  }

  /** Has the table remember how its CSV was read. */
  void remember() {
    if (table != null) {
      table.conventions.store();
    }
  }

  /** Passes on what was held back for the next event, now that none is coming. */
  void settle() {
    events.values().forEach(EventApplier::flush);
    tagged.settle();
  }
}
