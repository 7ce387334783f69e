package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.reduce.Action;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.internal.write.Versions;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * Sorts rows by partition on the local disk, and writes them as data files: at each barrier, and
 * before that whenever it holds all that it could write in time. Each key's new place goes to its
 * shard, marked with the last barrier that this writer saw.
 */
public final class WriterStage implements Stage {

  private final IngestContext context;
  private final Outbox keys;
  private final Outbox notes;
  private final Counts counts;
  private final SliceSize size;
  private final Map<Long, Messages.Layout> layouts = new HashMap<>();
  private final Map<Long, Long> tableIds = new HashMap<>();
  private final Buffer key = new Buffer(0);
  private final Buffer written = new Buffer(0);
  private @Nullable Held held;
  private long lastBarrier;

  /** The rows of one layout. */
  private static final class Part {
    final Messages.TableRef table;
    final long tableId;
    final long id;
    final Destination destination;
    long newest;

    Part(Messages.TableRef table, long id, Destination destination) {
      this.table = table;
      this.tableId = table.id();
      this.id = id;
      this.destination = destination;
    }
  }

  /** The rows of one slice. */
  private final class Held {
    final Scratch scratch = new Scratch(context.resources());
    final Map<Long, Part> parts = new LinkedHashMap<>();
    final Set<Long> keepingVersions = new HashSet<>();
    final PartitionedRows rows =
        PartitionedRows.sorting(scratch.sorter("rows", context.share(Share.SLICE_ROWS)));
    final PartitionedRows.Writer out = rows.newWriter();
    @Nullable Part last;
    long bytes;

    Held() throws IOException {}
  }

  /** A slice is sized to take about this long. */
  public WriterStage(
      IngestContext context, Duration sliceTime, Outbox keys, Outbox notes, Counts counts) {
    this.context = context;
    this.keys = keys;
    this.notes = notes;
    this.counts = counts;
    this.size = new SliceSize(sliceTime, context.settings().commits().bytes());
  }

  @Override
  public void accept(Entry entry) throws IOException {
    switch (entry.kind()) {
      case ROW -> hold(entry);
      case ROWLESS -> sendKey(requireNonNull(tableIds.get(entry.id())), entry.key(), entry.value());
      case KEEP_VERSIONS -> {
        if (held != null) {
          held.keepingVersions.add(entry.id());
        }
      }
      case LAYOUT -> {
        Messages.Layout layout = entry.note(Messages.Layout.class);
        layouts.put(layout.id(), layout);
        tableIds.put(layout.id(), layout.table().id());
      }
      case TABLE_NEWS -> {
        if (entry.note(Messages.TableNews.class).truncatedAt() != 0) {
          write();
        }
        notes.forward(entry);
      }
      case SOURCE_NEWS -> notes.forward(entry);
      default -> throw entry.unexpected();
    }
  }

  private void hold(Entry entry) throws IOException {
    Held slice = held != null ? held : new Held();
    held = slice;
    Part part = slice.last;
    if (part == null || part.id != entry.id()) {
      part = slice.parts.computeIfAbsent(entry.id(), id -> newPart(id, slice.parts.size()));
      slice.last = part;
    }
    slice.out.add(part.destination, entry.key(), entry.value());
    part.newest =
        Math.max(
            part.newest,
            Router.stampOf(entry.array(), entry.valueStart(), part.destination.isKeyed()));
    slice.bytes += entry.keyLength() + entry.valueLength();
    if (slice.bytes >= size.bytes() || slice.parts.size() == TableNumbers.MOST) {
      write();
    }
  }

  private Part newPart(long id, int number) {
    Messages.Layout layout = requireNonNull(layouts.get(id));
    Table table = layout.table().load(context);
    return new Part(
        layout.table(),
        id,
        Destination.of(
            layout.table().target(number),
            table,
            requireNonNull(table.schemas().get(layout.schema())),
            requireNonNull(table.specs().get(layout.spec())),
            table.sortOrders().getOrDefault(layout.order(), SortOrder.unsorted()),
            NewFiles.unlisted(table)));
  }

  private void write() throws IOException {
    Held slice = held;
    if (slice == null) {
      return;
    }
    long started = System.nanoTime();
    held = null;
    try (Scratch scratch = slice.scratch) {
      slice.out.close();
      counts.spilledBytes.addAndGet(slice.bytes);
      List<Part> parts = List.copyOf(slice.parts.values());
      Outcomes outcomes =
          new Outcomes(scratch.sorter("outcomes", context.share(Share.SLICE_OUTCOMES)));
      context
          .fileStage(parts.stream().map(part -> part.destination).toList())
          .droppingOldVersions(
              table -> !slice.keepingVersions.contains(parts.get(table.number()).tableId))
          .countingOpenFiles(counts.openFiles)
          .passingPlacesTo(
              (table, versioned, place) -> {
                place.addTo(Action.WRITE.start(written));
                sendKey(parts.get(table.number()).tableId, versioned, Slice.of(written));
              })
          .run(slice.rows, outcomes);
      for (Part part : parts) {
        AddedFiles files = outcomes.list(part.destination, part.table.load(context));
        notes.note(0, Entry.Kind.FILES, new Messages.Files(part.table, files, part.newest));
        counts.rows.addAndGet(files.rows());
        counts.files.addAndGet(files.count());
      }
    }
    size.written(slice.bytes, System.nanoTime() - started);
  }

  private void sendKey(long table, Slice versioned, Slice action) {
    key.clear();
    key.addLongBig(lastBarrier);
    action.addTo(key);
    keys.add(
        keys.groupOf(versioned.array(), versioned.offset(), versioned.length() - Versions.BYTES),
        Entry.Kind.KEY,
        table,
        versioned,
        Slice.of(key));
  }

  @Override
  public void barrier(long checkpoint) throws IOException {
    write();
    keys.flush();
    notes.flush();
    lastBarrier = checkpoint;
  }

  @Override
  public void close() throws IOException {
    if (held != null) {
      held.scratch.close();
    }
  }
}
