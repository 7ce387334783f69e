package dev.sluice.internal.formats.typed;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.csv.RowLimit;
import dev.sluice.internal.formats.ReadContext;
import dev.sluice.internal.formats.Split;
import dev.sluice.internal.formats.Splits;
import dev.sluice.internal.io.Closer;
import dev.sluice.internal.io.StoredBytes;
import java.io.IOException;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Cuts a file into blocks of rows, whose cells are as the file stores them. */
final class TypedBlocks implements Splits {
  private final TypedInput input;
  private final ReadContext context;
  private final StoredRows rows;

  /** Keeps pace with the rows, so that no thread is left to digest the whole file at the end. */
  private final StoredBytes stored;

  private final byte[] passing = new byte[32 << 10];

  /** A row that has been read, and is in no block yet. */
  private Buffer row = new Buffer(0);

  private long nextRow = 1;
  private long digested;

  /** Rows side by side. */
  record Rows(Buffer cells, long firstLine) implements Split {}

  TypedBlocks(TypedInput input, LongConsumer bytesRead) throws IOException {
    this.input = input;
    this.context = input.format().context();
    input.input().checkUnchanged();
    try (Closer undo = new Closer()) {
      this.stored = undo.add(input.input().open(bytesRead));
      this.rows =
          input.format().explaining(input.input(), () -> input.format().rows(input.input()));
      undo.transfer();
    }
  }

  @Override
  public long nextLine() {
    return nextRow;
  }

  @Override
  public @Nullable Split next(Space space) throws IOException {
    long first = nextRow;
    Buffer cells = input.format().explaining(input.input(), () -> fill(space));
    long done = (long) (rows.fractionRead() * input.input().bytes());
    for (int count = 0; count >= 0 && digested < done; digested += count) {
      count = stored.read(passing);
    }
    return nextRow == first ? null : new Rows(cells, first);
  }

  private Buffer fill(Space space) throws IOException {
    Buffer cells = space.small();
    cells.clear();
    RowLimit limit = context.memory().rowLimit();
    while (row.size() > 0 || rows.hasNext()) {
      if (row.size() == 0 && !rows.addRow(row, limit.bytes())) {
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
    return stored.digest();
  }

  @Override
  public void close() throws IOException {
    try (stored) {
      rows.close();
    }
  }
}
