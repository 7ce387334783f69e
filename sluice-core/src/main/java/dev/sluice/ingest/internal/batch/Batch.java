package dev.sluice.ingest.internal.batch;

import dev.sluice.cells.Buffer;
import dev.sluice.ingest.Position;
import dev.sluice.ingest.internal.IngestContext;
import dev.sluice.ingest.internal.StoredLease;
import dev.sluice.ingest.internal.TableCommit;
import dev.sluice.ingest.internal.TableLease;
import dev.sluice.ingest.internal.Throttle;
import dev.sluice.ingest.internal.unchanged.EventRow;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.spill.SpillArea;
import dev.sluice.internal.write.Destination;
import dev.sluice.internal.write.TableNumbers;
import dev.sluice.lake.internal.PendingCommit;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * The events between two commits, or the whole of a {@link StagedCopy}, in a sorter.
 *
 * <p>An entry's key is its table's number, the row's key, and the event's number. Its value is
 * empty for a delete. Otherwise it is an {@link EventRow}, whose origin is the old key if the key
 * has changed. A copy that reconciles also gets the entries of {@link StoredRows}.
 */
final class Batch implements Closeable {
  private static final int MOST_EVENTS = 1 << 30;

  /** The length of an event's number. */
  final int numberBytes;

  final SpillArea area;
  final Sorters sorters;
  final ExternalSorter events;
  final List<Part> parts = new ArrayList<>();

  private final Closer closer;
  private final ExternalSorter.EntryWriter out;
  private final IdentityHashMap<OpenTable, Part> byTable = new IdentityHashMap<>();
  private final long[] written;
  private final Buffer key = new Buffer(0);
  private final Buffer value = new Buffer(0);
  private long count;
  private long bytes;
  private int largestRow;

  /** One table's share. */
  static final class Part {
    final int number;
    final TableLease lease;
    final Throttle throttle;
    final boolean notesKeys;
    final List<Schema> schemas = new ArrayList<>();
    long events;
    long bytes;

    /** Events with lower numbers were truncated away; -1 if there was no truncation. */
    long firstLiveEvent = -1;

    /** Whether these are all of the table's rows, to be compared with those that it has. */
    boolean reconciles;

    /** The snapshot that they were compared with, if there was one. */
    @Nullable Long compared;

    /** A change of the columns, to be committed with the rows. */
    @Nullable PendingCommit columns;

    boolean startsAnew;
    StoredLease.Shape shape;
    List<Position> positions = List.of();

    private Part(int number, OpenTable table) {
      this.number = number;
      this.lease = table.lease();
      this.throttle = table.throttle;
      this.notesKeys = table.notesKeys;
      this.shape = table.shape();
    }

    Destination.Portion portion() {
      return new Destination.Portion(
          number, lease.name(), shape.key(), 0, Bytes.clamp(events, 0, Integer.MAX_VALUE), bytes);
    }

    TableCommit.Terms terms() {
      return new TableCommit.Terms(positions, shape, truncates(), startsAnew, reconciles, columns);
    }

    boolean truncates() {
      return firstLiveEvent >= 0 && !reconciles;
    }
  }

  /**
   * The words are for the hashes of written keys, and are cleared. Their number is a power of two.
   */
  static Batch ofEvents(IngestContext context, long memory, long[] written) throws IOException {
    return new Batch(context, memory, written, Integer.BYTES);
  }

  /** One that is never full. */
  static Batch ofCopy(IngestContext context, long memory) throws IOException {
    return new Batch(context, memory, new long[1], Long.BYTES);
  }

  private Batch(IngestContext context, long memory, long[] written, int numberBytes)
      throws IOException {
    this.numberBytes = numberBytes;
    this.written = written;
    Arrays.fill(written, 0);
    try (Closer undo = new Closer()) {
      this.area = SpillArea.scratch(context.resources().spillDirectory());
      undo.add(area::delete);
      this.sorters = undo.add(Sorters.fresh(area.resolve("sorters"), context.resources().memory()));
      this.events = sorters.create("events", memory, context.threads());
      this.out = events.newWriter();
      this.closer = undo.transfer();
    }
  }

  private Part part(OpenTable table) {
    Part part = byTable.get(table);
    if (part == null) {
      part = new Part(parts.size(), table);
      parts.add(part);
      byTable.put(table, part);
    }
    return part;
  }

  private Part start(OpenTable table, Buffer rowKey) {
    Part part = part(table);
    key.clear();
    TableNumbers.add(key, part.number);
    key.add(rowKey);
    value.clear();
    return part;
  }

  private int bit() {
    return (int) (Bytes.hash(key.array(), 0, key.size()) >>> 32) & (written.length * Long.SIZE - 1);
  }

  /** Keys are noted only from the batch after the one in which this was first asked of a table. */
  boolean mayHaveWritten(OpenTable table, Buffer rowKey) {
    table.notesKeys = true;
    Part part = start(table, rowKey);
    int bit = bit();
    return !part.notesKeys || (written[bit >>> 6] & (1L << bit)) != 0;
  }

  void put(
      OpenTable table, Schema schema, Buffer rowKey, Buffer row, BitSet unchanged, Buffer oldKey)
      throws IOException {
    Part part = start(table, rowKey);
    if (part.notesKeys) {
      int bit = bit();
      written[bit >>> 6] |= 1L << bit;
    }
    if (part.schemas.isEmpty() || part.schemas.get(part.schemas.size() - 1) != schema) {
      part.schemas.add(schema);
    }
    EventRow.write(part.schemas.size() - 1, row, unchanged, oldKey, value);
    largestRow = Math.max(largestRow, row.size());
    add(part);
  }

  void delete(OpenTable table, Buffer rowKey) throws IOException {
    add(start(table, rowKey));
  }

  private void add(Part part) throws IOException {
    if (numberBytes == Integer.BYTES) {
      key.addInt(Integer.reverseBytes((int) count++));
    } else {
      key.addLongBig(count++);
    }
    out.put(key.array(), 0, key.size(), value.array(), 0, value.size());
    part.events++;
    part.bytes += key.size() + value.size();
    bytes += key.size() + value.size();
  }

  void truncate(OpenTable table, boolean anew) {
    Part part = part(table);
    part.firstLiveEvent = count;
    part.startsAnew |= anew;
  }

  /** The number of the event with this key in the sorter. */
  long numberOf(Slice entry) {
    int at = entry.offset() + entry.length() - numberBytes;
    return numberBytes == Integer.BYTES
        ? Integer.reverseBytes(Bytes.readInt(entry.array(), at))
        : Bytes.readLongBig(entry.array(), at);
  }

  long count() {
    return count;
  }

  long bytes() {
    return bytes;
  }

  int largestRow() {
    return largestRow;
  }

  /** Whether its numbers are running out. */
  boolean isFull() {
    return parts.size() >= TableNumbers.MOST || count >= MOST_EVENTS;
  }

  /** Ends the filling, and notes where each table has got to. */
  void seal() throws IOException {
    out.close();
    byTable.forEach(
        (table, part) -> {
          part.shape = table.shape();
          part.positions = table.positions();
        });
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }
}
