package dev.sluice.internal.stats;

import dev.sluice.cells.Cells;
import dev.sluice.internal.parquet.ValueObserver;
import dev.sluice.internal.row.Storage;
import java.nio.ByteBuffer;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Counts a column's distinct values. Each is hashed in Iceberg's single-value serialization, as
 * Spark and Trino hash it, so that their sketches and these can be merged.
 */
public final class ColumnSketch implements ValueObserver.Column {
  private final NestedField field;
  private final Storage storage;
  private final boolean decimal;
  private final ThetaSketch sketch;

  ColumnSketch(NestedField field, int hashes) {
    this.field = field;
    this.storage = Storage.of(field.type());
    this.decimal = field.type() instanceof Types.DecimalType;
    this.sketch = new ThetaSketch(hashes);
  }

  public NestedField field() {
    return field;
  }

  @Override
  public void seeNumber(long value) {
    if (decimal) {
      int length = (72 - Long.numberOfLeadingZeros(value ^ (value >> 63))) >>> 3;
      sketch.add(Murmur3.ofWord(Long.reverseBytes(value) >>> (-length << 3), length));
    } else if (storage == Storage.INT64 || storage == Storage.DOUBLE) {
      sketch.add(Murmur3.ofWord(value, Long.BYTES));
    } else {
      sketch.add(
          Murmur3.ofWord(value & 0xFFFFFFFFL, storage == Storage.BOOLEAN ? 1 : Integer.BYTES));
    }
  }

  @Override
  public void seeBytes(byte[] data, int from, int length) {
    int start = from;
    int end = from + length;
    // A decimal is hashed without the bytes that only repeat its sign.
    while (decimal && start + 1 < end && data[start] == data[start + 1] >> 7) {
      start++;
    }
    // DataSketches does not count the empty value.
    if (start < end) {
      sketch.add(Murmur3.of(data, start, end - start));
    }
  }

  public void seeCell(byte[] data, int cell) {
    if (Cells.isNull(data, cell)) {
      return;
    }
    if (storage.isNumber()) {
      seeNumber(Cells.number(data, cell));
    } else {
      int from = Cells.payload(data, cell);
      seeBytes(data, from, Cells.end(data, cell) - from);
    }
  }

  public long estimate() {
    return sketch.estimate();
  }

  public byte[] toBytes() {
    return sketch.toBytes();
  }

  /** Adds a stored sketch, or returns false if it is in a form that cannot be read. */
  public boolean merge(ByteBuffer stored) {
    return sketch.merge(stored);
  }
}
