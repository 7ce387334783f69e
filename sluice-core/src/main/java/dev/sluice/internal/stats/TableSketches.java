package dev.sluice.internal.stats;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.ValueObserver;
import java.util.List;
import org.apache.iceberg.Schema;

/** A sketch for each column, as precise as the memory allows: at best, within about 3%. */
public final class TableSketches implements ValueObserver, AutoCloseable {
  private static final int MOST_HASHES = 4096;
  private static final int FEWEST_HASHES = 16;

  private final List<ColumnSketch> columns;
  private final MemoryBudget.Reservation memory;

  /** Takes at most an eighth of the budget, unless the coarsest sketches need more. */
  public TableSketches(Schema schema, MemoryBudget budget) {
    long perHash = (long) schema.columns().size() * ThetaSketch.BYTES_PER_HASH;
    int hashes =
        Integer.highestOneBit(
            Bytes.clamp(budget.limit().bytes() / 8 / perHash, FEWEST_HASHES, MOST_HASHES));
    this.memory = budget.reserve(new ByteSize(perHash * hashes), "distinct-value sketches");
    this.columns = schema.columns().stream().map(field -> new ColumnSketch(field, hashes)).toList();
  }

  @Override
  public ColumnSketch column(int position) {
    return columns.get(position);
  }

  public List<ColumnSketch> columns() {
    return columns;
  }

  @Override
  public void close() {
    memory.close();
  }
}
