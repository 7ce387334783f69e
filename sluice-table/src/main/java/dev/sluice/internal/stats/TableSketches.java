package dev.sluice.internal.stats;

import dev.sluice.ByteSize;
import dev.sluice.MemoryBudget;
import dev.sluice.internal.io.Bytes;
import dev.sluice.internal.parquet.ValueObserver;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A sketch for each primitive column, as precise as the memory allows: at best, within about 3%.
 */
public final class TableSketches implements ValueObserver, AutoCloseable {
  private static final int MOST_HASHES = 4096;
  private static final int FEWEST_HASHES = 16;

  private final @Nullable ColumnSketch[] byPosition;
  private final List<ColumnSketch> columns;
  private final MemoryBudget.Reservation memory;

  /** Takes at most an eighth of the budget, unless the coarsest sketches need more. */
  public TableSketches(Schema schema, MemoryBudget budget) {
    long perHash = (long) schema.columns().size() * ThetaSketch.BYTES_PER_HASH;
    int hashes =
        Integer.highestOneBit(
            Bytes.clamp(budget.limit().bytes() / 8 / perHash, FEWEST_HASHES, MOST_HASHES));
    this.memory = budget.reserve(new ByteSize(perHash * hashes), "distinct-value sketches");
    this.byPosition =
        schema.columns().stream()
            .map(field -> field.type().isPrimitiveType() ? new ColumnSketch(field, hashes) : null)
            .toArray(ColumnSketch[]::new);
    this.columns = Arrays.stream(byPosition).filter(Objects::nonNull).toList();
  }

  @Override
  public @Nullable ColumnSketch column(int position) {
    return byPosition[position];
  }

  public List<ColumnSketch> columns() {
    return columns;
  }

  @Override
  public void close() {
    memory.close();
  }
}
