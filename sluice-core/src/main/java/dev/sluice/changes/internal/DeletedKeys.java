package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.MemoryBudget;
import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.row.Values;
import dev.sluice.internal.scan.FileRows;
import dev.sluice.sort.ExternalSorter;
import java.io.Closeable;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * The keys that a window would delete, on disk: whole, to be matched with rows, and column by
 * column in order of value, to be matched with files' bounds.
 */
final class DeletedKeys {
  /** Strings are compared by this many bytes, which keeps their order but for ties. */
  private static final int LONGEST = 64;

  private static final byte[] NOTHING = new byte[0];
  private static final BigInteger LEAST = BigInteger.valueOf(Long.MIN_VALUE);
  private static final BigInteger MOST = BigInteger.valueOf(Long.MAX_VALUE);

  private final Schema columns;
  private final Workspace workspace;
  private final ExternalSorter keys;
  private final ExternalSorter values;

  /** Columns whose bounds rule nothing out: of an unordered type, or with a deleted NULL. */
  private final BitSet unbounded = new BitSet();

  private long count;

  /** Takes a key from these columns of a row. */
  interface Collector {
    void add(RowView row, int[] keyColumns) throws IOException;
  }

  /** Gives each key to the collector. */
  interface Keys {
    void forEach(Collector collector) throws IOException;
  }

  DeletedKeys(Schema columns, Workspace workspace, Keys source) throws IOException {
    this.columns = columns;
    this.workspace = workspace;
    this.keys = workspace.newSorter();
    this.values = workspace.newSorter();
    SortKey key = new SortKey();
    try (ExternalSorter.EntryWriter wholeOut = keys.newWriter();
        ExternalSorter.EntryWriter valueOut = values.newWriter()) {
      source.forEach(
          (row, keyColumns) -> {
            count++;
            key.of(row, keyColumns);
            wholeOut.put(key.prefix(), ByteBuffer.allocate(Long.BYTES).putLong(key.hash()).array());
            for (int part = 0; part < keyColumns.length; part++) {
              addValue(part, row.data(keyColumns[part]), row.cell(keyColumns[part]), valueOut);
            }
          });
    }
    keys.sort();
    values.sort();
  }

  private Type type(int part) {
    return columns.columns().get(part).type();
  }

  private void addValue(int part, byte[] data, int cell, ExternalSorter.EntryWriter out)
      throws IOException {
    if (Cells.isNull(data, cell) || !ColumnBounds.isOrdered(type(part))) {
      unbounded.set(part);
    } else if (type(part) instanceof Types.StringType) {
      int from = Cells.payload(data, cell);
      out.put(ofText(part, ByteBuffer.wrap(data, from, Cells.end(data, cell) - from)), NOTHING);
    } else {
      out.put(ofNumber(part, requireNonNull(Values.read(type(part), data, cell))), NOTHING);
    }
  }

  private byte[] ofBound(int part, ByteBuffer bound) {
    return type(part) instanceof Types.StringType
        ? ofText(part, bound)
        : ofNumber(part, Conversions.fromByteBuffer(type(part), bound));
  }

  private static byte[] ofText(int part, ByteBuffer text) {
    int length = Math.min(text.remaining(), LONGEST);
    return ByteBuffer.allocate(Integer.BYTES + length)
        .putInt(part)
        .put(text.slice(text.position(), length))
        .array();
  }

  private static byte[] ofNumber(int part, Object value) {
    long number =
        value instanceof BigDecimal decimal
            ? decimal.unscaledValue().max(LEAST).min(MOST).longValue()
            : ((Number) value).longValue();
    return ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
        .putInt(part)
        .putLong(number ^ Long.MIN_VALUE)
        .array();
  }

  Schema columns() {
    return columns;
  }

  boolean isEmpty() {
    return count == 0;
  }

  Bounds openBounds() throws IOException {
    return new Bounds();
  }

  Rows openRows() throws IOException {
    return new Rows();
  }

  /** Passes the files that may hold one of the keys. For one thread. */
  final class Bounds implements Planner.FileFilter, Closeable {
    private final ExternalSorter.EntryIterator entries;

    private Bounds() throws IOException {
      entries = values.newIterator();
    }

    @Override
    public boolean test(DataFile file) throws IOException {
      for (int part = 0; part < columns.columns().size(); part++) {
        int id = columns.columns().get(part).fieldId();
        ByteBuffer lower = file.lowerBounds() == null ? null : file.lowerBounds().get(id);
        ByteBuffer upper = file.upperBounds() == null ? null : file.upperBounds().get(id);
        if (!unbounded.get(part)
            && lower != null
            && upper != null
            && !hasBetween(ofBound(part, lower), ofBound(part, upper))) {
          return false;
        }
      }
      return true;
    }

    private boolean hasBetween(byte[] lower, byte[] upper) throws IOException {
      return entries.seek(lower) && Arrays.compareUnsigned(entries.key().toByteArray(), upper) <= 0;
    }

    @Override
    public void close() throws IOException {
      entries.close();
    }
  }

  /**
   * Finds the rows that have one of the keys. A Bloom filter spares most others the disk.
   * Thread-safe.
   */
  final class Rows implements Closeable {
    private static final int BITS_PER_KEY = 32;
    private static final int PROBES = 4;

    private final int bits =
        Bytes.clamp(Math.min(BITS_PER_KEY * count, workspace.share() * Byte.SIZE), 1, 1 << 30);
    private final MemoryBudget.Reservation memory;
    private final BitSet filter;

    private Rows() throws IOException {
      try (Closer undo = new Closer();
          ExternalSorter.EntryIterator entries = keys.newIterator()) {
        memory = workspace.reserve(bits / Byte.SIZE, "looking up deleted keys");
        undo.add(memory);
        filter = new BitSet(bits);
        while (entries.next()) {
          long hash = Bytes.readLongBig(entries.value().array(), entries.value().offset());
          for (int probe = 0; probe < PROBES; probe++) {
            filter.set(bit(hash, probe));
          }
        }
        undo.transfer();
      }
    }

    private int bit(long hash, int probe) {
      return (int) (((Bytes.mix(hash, probe) >>> 32) * bits) >>> 32);
    }

    private boolean mayHold(long hash) {
      for (int probe = 0; probe < PROBES; probe++) {
        if (!filter.get(bit(hash, probe))) {
          return false;
        }
      }
      return true;
    }

    /** The positions of those among rows of the key's columns alone, which it closes. */
    BitSet among(FileRows rows) throws IOException {
      BitSet found = new BitSet();
      SortKey key = new SortKey();
      try (rows;
          ExternalSorter.EntryIterator entries = keys.newIterator()) {
        while (rows.next()) {
          if (mayHold(key.of(rows.cells()).hash())
              && entries.seek(key.prefix())
              && Arrays.equals(entries.key().toByteArray(), key.prefix())) {
            found.set((int) rows.position());
          }
        }
      }
      return found;
    }

    @Override
    public void close() {
      memory.close();
    }
  }
}
