package dev.sluice.ingest.internal;

import dev.sluice.ingest.Position;
import dev.sluice.ingest.TableWriter;
import dev.sluice.internal.io.Buffer;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A {@link TableWriter} that also takes rows as {@link Cells}, one for each of the source's
 * columns. Every writer is one. The cells must be valid for their types, and are copied.
 */
public interface CellWriter extends TableWriter {
  void insertCells(@Nullable Position position, Buffer row);

  void updateCells(
      @Nullable Position position, @Nullable Buffer before, Buffer after, Set<Integer> unchanged);

  void deleteCells(@Nullable Position position, Buffer row);

  /** Whether two rows have one whole key. It creates or changes the table if an event would. */
  boolean haveSameKey(Buffer first, Buffer second);
}
