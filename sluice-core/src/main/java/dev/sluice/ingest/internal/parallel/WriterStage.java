package dev.sluice.ingest.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.internal.io.Share;
import dev.sluice.internal.spill.Scratch;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.Outcomes;
import dev.sluice.internal.write.PartitionedRows;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.lake.internal.AddedFiles;
import dev.sluice.lake.internal.NewFiles;
import dev.sluice.sort.ExternalSorter;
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
    final Messages.Layout layout;
    final long id;
    final int number;
    int events;
    long bytes;
    long newest;
    boolean sorted = true;

    Part(Messages.Layout layout, long id, int number) {
      this.layout = layout;
      this.id = id;
      this.number = number;
    }
  }

  /** The rows of one slice. */
  private final class Held {
    final Scratch scratch = new Scratch(context.resources());
    final Map<Long, Part> parts = new LinkedHashMap<>();
    final Set<Long> keepingVersions = new HashSet<>();
    final ExternalSorter rows = scratch.sorter("rows", context.share(Share.SLICE_ROWS));
    final ExternalSorter.EntryWriter out = rows.newWriter();
    @Nullable Part last;
    long bytes;
    int largestRow;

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
      case ROW, UNSORTED_ROW -> hold(entry);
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
      part =
          slice.parts.computeIfAbsent(
              entry.id(), id -> new Part(requireNonNull(layouts.get(id)), id, slice.parts.size()));
      slice.last = part;
    }
    key.clear();
    TableNumbers.add(key, part.number);
    key.add(entry.array(), entry.keyStart(), entry.keyLength());
    slice.out.put(
        key.array(), 0, key.size(), entry.array(), entry.valueStart(), entry.valueLength());
    int end =
        key.size() - (part.layout.order() == SortOrder.unsorted().orderId() ? 0 : Integer.BYTES);
    part.newest =
        Math.max(
            part.newest, Router.stampOf(key.array(), end, !part.layout.table().key().isEmpty()));
    part.sorted &= entry.kind() == Entry.Kind.ROW;
    part.events++;
    part.bytes += key.size() + entry.valueLength();
    slice.bytes += key.size() + entry.valueLength();
    slice.largestRow = Math.max(slice.largestRow, entry.valueLength());
    if (slice.bytes >= size.bytes()
        || slice.parts.size() == TableNumbers.MOST
        || part.events == 1 << 30) {
      write();
    }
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
      List<Destination> tables =
          slice.parts.values().stream().map(part -> destination(slice, part)).toList();
      Outcomes outcomes =
          new Outcomes(scratch.sorter("outcomes", context.share(Share.SLICE_OUTCOMES)));
      context
          .fileStage(tables, slice.largestRow)
          .countingOpenFiles(counts.openFiles)
          .run(new PartitionedRows(slice.rows), outcomes);
      outcomes.sort();
      for (Part part : slice.parts.values()) {
        Messages.TableRef table = part.layout.table();
        long id = table.id();
        AddedFiles files = outcomes.list(tables.get(part.number), table.load(context));
        outcomes.forEachKey(
            tables.get(part.number),
            KeyRange.ALL,
            (versioned, place) -> {
              Action.WRITE.start(written).add(place.array(), place.offset(), place.length());
              sendKey(id, versioned, Outbox.all(written));
            });
        notes.note(0, Entry.Kind.FILES, new Messages.Files(table, files, part.newest));
        counts.rows.addAndGet(files.rows());
        counts.files.addAndGet(files.count());
      }
    }
    size.written(slice.bytes, System.nanoTime() - started);
  }

  private Destination destination(Held slice, Part part) {
    Messages.Layout layout = part.layout;
    Table table = layout.table().load(context);
    Destination destination =
        Destination.of(
            new Destination.Portion(
                part.number,
                layout.table().name(),
                layout.table().key(),
                slice.keepingVersions.contains(layout.table().id()) ? 0 : Router.VERSION_BYTES,
                part.events,
                part.bytes),
            table,
            requireNonNull(table.schemas().get(layout.schema())),
            requireNonNull(table.specs().get(layout.spec())),
            table.sortOrders().getOrDefault(layout.order(), SortOrder.unsorted()),
            NewFiles.unlisted(table));
    destination.orderIsExact().set(part.sorted);
    return destination;
  }

  private void sendKey(long table, Slice versioned, Slice action) {
    key.clear();
    key.addLongBig(lastBarrier);
    key.add(action.array(), action.offset(), action.length());
    keys.add(
        keys.groupOf(
            versioned.array(), versioned.offset(), versioned.length() - Router.VERSION_BYTES),
        Entry.Kind.KEY,
        table,
        versioned,
        Outbox.all(key));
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
