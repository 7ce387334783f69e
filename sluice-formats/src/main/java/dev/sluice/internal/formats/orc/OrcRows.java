package dev.sluice.internal.formats.orc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.formats.Input;
import dev.sluice.internal.formats.typed.StoredRows;
import dev.sluice.internal.formats.typed.StoredTimes;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.Failures;
import dev.sluice.internal.io.TooLarge;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.apache.orc.OrcProto;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.orc.StripeInformation;
import org.apache.orc.TypeDescription;
import org.apache.orc.storage.ql.exec.vector.BytesColumnVector;
import org.apache.orc.storage.ql.exec.vector.ColumnVector;
import org.apache.orc.storage.ql.exec.vector.DecimalColumnVector;
import org.apache.orc.storage.ql.exec.vector.DoubleColumnVector;
import org.apache.orc.storage.ql.exec.vector.ListColumnVector;
import org.apache.orc.storage.ql.exec.vector.LongColumnVector;
import org.apache.orc.storage.ql.exec.vector.MapColumnVector;
import org.apache.orc.storage.ql.exec.vector.MultiValuedColumnVector;
import org.apache.orc.storage.ql.exec.vector.StructColumnVector;
import org.apache.orc.storage.ql.exec.vector.TimestampColumnVector;
import org.apache.orc.storage.ql.exec.vector.UnionColumnVector;
import org.apache.orc.storage.ql.exec.vector.VectorizedRowBatch;

/** Reads a file a batch at a time, and turns the batch's vectors into rows of cells. */
final class OrcRows implements StoredRows {
  /** Of a file's memory, a batch of average rows takes one part in this many. */
  private static final int BATCH_SHARE = 16;

  /** What a vector takes for a value, beside its bytes. */
  private static final int VALUE_BYTES = 24;

  private final RecordReader batches;
  private final VectorizedRowBatch batch;
  private final TypeDescription[] columns;
  private final long rows;
  private int next;
  private long read;

  OrcRows(Reader file, Input input, long memory) throws IOException {
    TypeDescription schema = file.getSchema();
    this.columns =
        schema.getCategory() == TypeDescription.Category.STRUCT
            ? schema.getChildren().toArray(TypeDescription[]::new)
            : new TypeDescription[] {schema};
    // Some writers leave the count in the footer 0.
    this.rows = file.getStripes().stream().mapToLong(StripeInformation::getNumberOfRows).sum();
    this.batch =
        schema.createRowBatch(
            TypeDescription.RowBatchVersion.USE_DECIMAL64,
            Bytes.clamp(
                memory / BATCH_SHARE / averageRow(file), 1, VectorizedRowBatch.DEFAULT_SIZE));
    StripeReader stripes = new StripeReader(input, file, memory - 2 * memory / BATCH_SHARE);
    try (Closer undo = new Closer()) {
      undo.add(stripes);
      this.batches = guarded(() -> file.rows(file.options().dataReader(stripes)));
      undo.transfer();
    }
  }

  private static long averageRow(Reader file) {
    long bytes = 0;
    for (OrcProto.ColumnStatistics column : file.getFileTail().getFooter().getStatisticsList()) {
      bytes +=
          VALUE_BYTES * Math.max(column.getNumberOfValues(), file.getNumberOfRows())
              + column.getStringStatistics().getSum()
              + column.getBinaryStatistics().getSum();
    }
    return Math.max(1, bytes / Math.max(1, file.getNumberOfRows()));
  }

  /** The library makes arrays as long as a file says, with no limit that could be set. */
  private static <T> T guarded(Failures.Attempt<T> reading) throws IOException {
    try {
      return reading.run();
    } catch (OutOfMemoryError e) {
      throw new TooLarge("rows that are too long for the memory. Raise --memory");
    } catch (IOException e) {
      // The library's own message names only the path that it was given.
      throw new IOException(Failures.reason(e), e);
    }
  }

  @Override
  public boolean hasNext() throws IOException {
    if (next < batch.size) {
      return true;
    }
    next = 0;
    return guarded(() -> batches.nextBatch(batch));
  }

  @Override
  public boolean addRow(Buffer out, int mostSize) {
    for (int column = 0; column < columns.length; column++) {
      if (!add(columns[column], batch.cols[column], next, out, mostSize)) {
        return false;
      }
    }
    next++;
    read++;
    return true;
  }

  /** Returns whether the buffer is still within the size. */
  private static boolean add(
      TypeDescription type, ColumnVector vector, int row, Buffer out, int most) {
    int at = vector.isRepeating ? 0 : row;
    if (!vector.noNulls && vector.isNull[at]) {
      Cells.addNull(out);
    } else if (vector instanceof LongColumnVector numbers) {
      Cells.addNumber(out, numbers.vector[at]);
    } else if (vector instanceof BytesColumnVector bytes) {
      if (bytes.length[at] > most - out.size()) {
        return false;
      }
      Cells.addTag(out, bytes.length[at]);
      out.add(bytes.vector[at], bytes.start[at], bytes.length[at]);
    } else if (vector instanceof DoubleColumnVector numbers) {
      Cells.addNumber(
          out,
          type.getCategory() == TypeDescription.Category.FLOAT
              ? Float.floatToIntBits((float) numbers.vector[at])
              : Double.doubleToLongBits(numbers.vector[at]));
    } else if (vector instanceof TimestampColumnVector times) {
      // Both numbers count the milliseconds.
      StoredTimes.addMillisAndNanos(out, times.time[at], times.nanos[at] % 1_000_000);
    } else if (vector instanceof DecimalColumnVector decimals) {
      Cells.addBytes(out, decimals.vector[at].toString().getBytes(UTF_8));
    } else {
      int cell = Cells.open(out);
      if (!addParts(type.getChildren(), vector, at, out, most)) {
        return false;
      }
      Cells.close(out, cell);
    }
    return out.size() <= most;
  }

  private static boolean addParts(
      List<TypeDescription> types, ColumnVector vector, int at, Buffer out, int most) {
    boolean fits = true;
    if (vector instanceof StructColumnVector struct) {
      for (int part = 0; fits && part < types.size(); part++) {
        fits = add(types.get(part), struct.fields[part], at, out, most);
      }
    } else if (vector instanceof UnionColumnVector union) {
      int chosen = Objects.checkIndex(union.tags[at], types.size());
      for (int part = 0; part < types.size(); part++) {
        if (part == chosen) {
          fits = add(types.get(part), union.fields[part], at, out, most);
        } else {
          Cells.addNull(out);
        }
      }
    } else {
      MultiValuedColumnVector entries = (MultiValuedColumnVector) vector;
      int first = (int) entries.offsets[at];
      for (int entry = first; fits && entry - first < entries.lengths[at]; entry++) {
        fits =
            vector instanceof MapColumnVector map
                ? add(types.get(0), map.keys, entry, out, most)
                    && add(types.get(1), map.values, entry, out, most)
                : add(types.get(0), ((ListColumnVector) vector).child, entry, out, most);
      }
    }
    return fits;
  }

  @Override
  public double fractionRead() {
    return (double) read / Math.max(1, rows);
  }

  @Override
  public void close() throws IOException {
    batches.close();
  }
}
