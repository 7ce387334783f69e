package dev.sluice.ingest.internal.files;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.ingest.EventFormat;
import dev.sluice.ingest.internal.batch.BatchIngestion;
import dev.sluice.ingest.internal.debezium.DecoderState;
import dev.sluice.ingest.internal.debezium.EventApplier;
import java.io.Closeable;
import java.io.IOException;
import java.util.EnumMap;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The decoder for each layout. They outlast files, since an event in one can be finished in the
 * next.
 */
final class Decoders {
  final RowChanges tagged;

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
   */
  record Opened(InputRecords records, Layout layout) implements Closeable {
    @Override
    public void close() throws IOException {
      if (layout.csv() != null) {
        layout.csv().close();
      }
    }
  }

  Decoders(BatchIngestion ingestion, TextSettings settings, DecoderState state) {
    this.state = state;
    this.ingestion = ingestion;
    this.settings = settings;
    this.tagged = new RowChanges(ingestion, settings.engine().deadLetter() == null);
  }

  Opened open(Text text, Layout layout) throws IOException {
    if (layout.kind() != lastKind && (events.containsKey(lastKind) || !isRows(layout.kind()))) {
      settle();
    }
    lastKind = layout.kind();
    if (layout.kind() == EventFormat.Kind.CSV) {
      return openCsv(text, layout, true);
    }
    JsonLines lines = new JsonLines(text, settings.rowLimit());
    if (layout.kind() == EventFormat.Kind.JSONL) {
      jsonColumns = jsonColumns != null ? jsonColumns : new JsonRowColumns(table(text.name()));
      return rows(new JsonSource(lines, text.name(), jsonColumns), layout);
    }
    EventApplier applier =
        events.computeIfAbsent(
            layout.kind(),
            kind ->
                new EventApplier(
                    ingestion, settings.format(), state, kind == EventFormat.Kind.FLATTENED, null));
    return new Opened(new EventRecords(lines, applier), layout);
  }

  /** The records, only to be looked at. */
  Opened scan(Text text, Layout layout) throws IOException {
    return layout.kind() == EventFormat.Kind.CSV
        ? openCsv(text, layout, false)
        : rows(new JsonSource(new JsonLines(text, settings.rowLimit()), text.name(), null), layout);
  }

  private Opened openCsv(Text text, Layout layout, boolean decodes) throws IOException {
    CsvStart start = layout.csv() != null ? layout.csv() : new CsvStart(text, table(text.name()));
    Text all = layout.csv() != null ? text : start.text();
    return rows(
        new CsvSource(all, start.input(), settings.csv(), decodes ? start : null),
        new Layout(layout.kind(), start));
  }

  private Opened rows(RowRecords.Source source, Layout layout) {
    return new Opened(new RowRecords(source, tagged, ingestion), layout);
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
