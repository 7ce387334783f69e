package dev.sluice.load.internal.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.formats.LoadMemory;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.io.Workers;
import dev.sluice.internal.row.Checksum;
import dev.sluice.internal.row.RowHash;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.spill.Sorters;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import dev.sluice.internal.write.KeyRange;
import dev.sluice.internal.write.SegmentReader;
import dev.sluice.sort.ExternalSorter;
import dev.sluice.sort.Slice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Gives every staged row the types that {@link GrowingPlan} ended with. A row that was staged after
 * the first generation has the number of its own in one more cell.
 */
final class Restaging {
  /** A long below this is a double as it is, and comes back digit for digit. */
  private static final long EXACT_IN_DOUBLE = 1_000_000_000_000_000L;

  private static final long NARROW_LIMIT = 1_000_000_000_000_000_000L;

  private final Schema schema;
  private final Storage[] storage;
  private final boolean hashing;

  /** By generation, and then by column. Null where the cell stays as it is. */
  private final List<@Nullable Conversion[]> conversions = new ArrayList<>();

  // The threads' totals, guarded by this.
  private long sum;
  private long bytes;
  private int largestRow;

  Restaging(List<Schema> generations, boolean hashing) {
    this.schema = generations.get(generations.size() - 1);
    this.storage = Storage.of(schema);
    this.hashing = hashing;
    for (Schema earlier : generations) {
      conversions.add(
          IntStream.range(0, storage.length)
              .mapToObj(column -> conversion(earlier, column))
              .toArray(Conversion[]::new));
    }
  }

  private @Nullable Conversion conversion(Schema earlier, int column) {
    Type from = earlier.columns().get(column).type();
    Type to = schema.columns().get(column).type();
    return from.equals(to) ? null : new Conversion(schema.columns().get(column).name(), from, to);
  }

  /** Replaces the sorter of rows, which must have been closed. */
  Staged run(Staged staged, Sorters sorters, LoadMemory memory) throws IOException {
    String earlier = Staged.ROWS + "-narrow";
    sorters.rename(Staged.ROWS, earlier);
    ExternalSorter in = sorters.sorted(earlier);
    long free = memory.budget().available().bytes() / 2;
    int threads =
        Bytes.clamp(
            free / 2 / (2L * staged.largestRow() + memory.blockSize()), 1, memory.threads());
    ExternalSorter out = sorters.create(Staged.ROWS, free / 2, threads);
    KeyRange.forEach("widen", in, threads, key -> key.length, () -> new Copying(out.newWriter()));
    in.closeAndCleanup();
    out.sort();
    synchronized (this) {
      return new Staged(
          staged.digests(),
          staged.rowsRead(),
          new Checksum(staged.parsed().rows(), sum),
          staged.rejected(),
          bytes,
          largestRow,
          staged.keyRanges());
    }
  }

  private final class Copying implements KeyRange.Worker {
    private final ExternalSorter.EntryWriter writer;
    private final Buffer segment = new Buffer(0);

    Copying(ExternalSorter.EntryWriter writer) {
      this.writer = writer;
    }

    @Override
    public void run(KeyRange range, ExternalSorter.EntryIterator entries) throws IOException {
      for (boolean more = range.first(entries); more; more = range.next(entries)) {
        Workers.checkInterrupt();
        convertSegment(new SegmentReader(entries.value()), segment);
        Slice key = entries.key();
        writer.put(key.array(), key.offset(), key.length(), segment.array(), 0, segment.size());
      }
    }

    @Override
    public void close() throws IOException {
      writer.close();
    }
  }

  private void convertSegment(SegmentReader rows, Buffer out) {
    long hashes = 0;
    long lengths = 0;
    int largest = 0;
    out.clear();
    while (rows.next()) {
      Cells.addNumber(out, rows.number());
      int cell = Cells.open(out);
      Slice row = rows.row();
      convertRow(row.array(), row.offset(), row.offset() + row.length(), out);
      Cells.close(out, cell);
      int first = Cells.payload(out.array(), cell);
      hashes += hashing ? RowHash.of(storage, out.array(), first) : 0;
      lengths += out.size() - first;
      largest = Math.max(largest, out.size() - first);
    }
    synchronized (this) {
      sum += hashes;
      bytes += lengths;
      largestRow = Math.max(largestRow, largest);
    }
  }

  private void convertRow(byte[] data, int from, int to, Buffer out) {
    int end = from;
    for (int column = 0; column < storage.length; column++) {
      end = Cells.end(data, end);
    }
    int copied = from;
    int cell = from;
    for (Conversion conversion : conversions.get(end == to ? 0 : (int) Cells.number(data, end))) {
      int next = Cells.end(data, cell);
      if (conversion != null && !Cells.isNull(data, cell)) {
        out.add(data, copied, cell - copied);
        conversion.add(data, cell, out);
        copied = next;
      }
      cell = next;
    }
    out.add(data, copied, end - copied);
  }

  /** Of one column's cells. Values that are not small go through their text. */
  private static final class Conversion {
    private final String column;
    private final Type from;
    private final Type to;
    private final ValueParser parser;
    private final boolean toDouble;
    private final long factor;

    /** Numbers of less than this size need only be multiplied or divided by the factor. */
    private final long small;

    Conversion(String column, Type from, Type to) {
      this.column = column;
      this.from = from;
      this.to = to;
      this.parser = ValueParsers.of(to, Spelling.PLAIN, null);
      this.toDouble = to instanceof Types.DoubleType;
      this.factor = (long) Math.pow(10, Math.abs(GrowingPlan.scale(to) - GrowingPlan.scale(from)));
      boolean numbers = Storage.of(from).isNumber() && Storage.of(to).isNumber();
      this.small =
          numbers && toDouble
              ? EXACT_IN_DOUBLE
              : numbers && to instanceof Types.DecimalType ? NARROW_LIMIT / factor : 0;
    }

    void add(byte[] data, int cell, Buffer out) {
      long number = small == 0 ? 0 : Cells.number(data, cell);
      if (number > -small && number < small) {
        Cells.addNumber(
            out, toDouble ? Double.doubleToLongBits((double) number / factor) : number * factor);
        return;
      }
      String value = ValueText.ofCell(from, data, cell);
      Buffer text = Buffer.of(value.getBytes(UTF_8));
      if (!parser.parse(text.array(), 0, text.size(), out)) {
        throw new ParseStage.WrongGuess(
            "Column %s: %s does not fit %s, which a later value needs"
                .formatted(ValueText.quote(column), value, to));
      }
    }
  }
}
