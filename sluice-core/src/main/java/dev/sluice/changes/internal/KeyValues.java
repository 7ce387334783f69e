package dev.sluice.changes.internal;

import static java.util.Objects.requireNonNull;

import dev.sluice.cells.Cells;
import dev.sluice.cells.RowView;
import dev.sluice.internal.row.Values;
import dev.sluice.sort.ExternalSorter;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Some keys on disk, column by column in order of value, to be matched with files' bounds. */
final class KeyValues {
  /** Strings are compared by this many bytes, which keeps their order but for ties. */
  private static final int LONGEST = 64;

  private static final byte[] NOTHING = new byte[0];
  private static final BigInteger LEAST = BigInteger.valueOf(Long.MIN_VALUE);
  private static final BigInteger MOST = BigInteger.valueOf(Long.MAX_VALUE);

  final ExternalSorter sorter;

  private final Schema columns;

  /** Columns whose bounds rule nothing out: of an unordered type, or with a NULL among the keys. */
  private final Set<Integer> unbounded = ConcurrentHashMap.newKeySet();

  KeyValues(Schema columns, Workspace workspace) throws IOException {
    this.columns = columns;
    this.sorter = workspace.newSorter();
  }

  private Type type(int part) {
    return columns.columns().get(part).type();
  }

  /** Any thread may add keys, with a writer of the sorter. */
  void add(RowView key, ExternalSorter.EntryWriter out) throws IOException {
    for (int part = 0; part < key.columns(); part++) {
      byte[] data = key.data(part);
      int cell = key.cell(part);
      if (Cells.isNull(data, cell) || !ColumnBounds.isOrdered(type(part))) {
        unbounded.add(part);
        // The column's number alone, so that only having no key leaves the sorter empty.
        out.put(ofText(part, ByteBuffer.wrap(NOTHING)), NOTHING);
      } else if (type(part) instanceof Types.StringType) {
        int from = Cells.payload(data, cell);
        out.put(ofText(part, ByteBuffer.wrap(data, from, Cells.end(data, cell) - from)), NOTHING);
      } else {
        out.put(ofNumber(part, requireNonNull(Values.read(type(part), data, cell))), NOTHING);
      }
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

  /** Whether the file may hold one of the keys. The iterator is one of the sorter's. */
  boolean mayBeIn(DataFile file, ExternalSorter.EntryIterator values) throws IOException {
    for (int part = 0; part < columns.columns().size(); part++) {
      int id = columns.columns().get(part).fieldId();
      ByteBuffer lower = file.lowerBounds() == null ? null : file.lowerBounds().get(id);
      ByteBuffer upper = file.upperBounds() == null ? null : file.upperBounds().get(id);
      if (!unbounded.contains(part)
          && lower != null
          && upper != null
          && !(values.seek(ofBound(part, lower))
              && values.key().compareTo(ofBound(part, upper)) <= 0)) {
        return false;
      }
    }
    return true;
  }
}
