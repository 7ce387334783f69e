package dev.sluice.internal.formats.parquet;

import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.LazyScratch;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.io.BlockFile;
import dev.sluice.internal.io.Buffer;
import dev.sluice.internal.parquet.ParquetFooter;
import dev.sluice.internal.parquet.ParquetScan;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts a file into blocks of rows, whose cells are as the file stores them. */
final class ParquetBlocks implements Splits {
  private final ParquetInput input;
  private final ReadContext context;
  private final LongConsumer bytesRead;
  private final double bytesPerRow;
  private final ParquetScan scan;
  private final LazyScratch scratch;

  /** A row that has been read, and is in no block yet. */
  private Buffer row = new Buffer(0);

  private long nextRow = 1;
  private long reported;

  /** Rows side by side. */
  record Rows(Buffer cells, long firstLine) implements Split {}

  ParquetBlocks(ParquetInput input, LongConsumer bytesRead) throws IOException {
    this.input = input;
    this.context = input.format().context();
    this.bytesRead = bytesRead;
    this.scratch = new LazyScratch(context.spillDirectory());
    ParquetFooter footer = input.format().footer(input.input());
    input.input().checkUnchanged();
    this.bytesPerRow = (double) input.input().bytes() / Math.max(1, footer.rows());
    this.scan =
        new ParquetScan(
            input.input().seekable(),
            footer,
            input.columns().fields(),
            input.bytesWhileOpen(),
            this::createScratch);
  }

  private BlockFile createScratch() throws IOException {
    return BlockFile.create(scratch.resolve("columns"));
  }

  @Override
  public long nextLine() {
    return nextRow;
  }

  @Override
  public @Nullable Split next(Space space) throws IOException {
    long first = nextRow;
    Buffer cells = ParquetFormat.explaining(input.input(), () -> fill(space));
    long done = (long) ((nextRow - 1) * bytesPerRow);
    bytesRead.accept(done - reported);
    reported = done;
    return nextRow == first ? null : new Rows(cells, first);
  }

  private Buffer fill(Space space) throws IOException {
    Buffer cells = space.small();
    cells.clear();
    RowLimit limit = context.memory().rowLimit();
    while (row.size() > 0 || scan.hasNext()) {
      if (row.size() == 0 && !scan.addRow(row, limit.bytes())) {
        throw limit.exceeded(input.place(nextRow));
      }
      if (row.size() > space.size() - cells.size()) {
        return cells.size() > 0 ? cells : alone(space);
      }
      cells.add(row);
      row.clear();
      nextRow++;
    }
    return cells;
  }

  private Buffer alone(Space space) throws IOException {
    Buffer large = space.large().take();
    large.set(row.array(), 0, row.size());
    row = new Buffer(0);
    nextRow++;
    return large;
  }

  @Override
  public String digest() throws IOException {
    return input.input().digest(bytes -> {});
  }

  @Override
  public void close() throws IOException {
    try (scan) {
      scratch.close();
    }
  }
}
