package dev.sluice.ingest.internal.schema;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.ingest.InsertBuffer;
import dev.sluice.ingest.Position;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Rows with their keys, as they are under one binding. The first is inserted like any event. If
 * that shows the table to take them as they are, the rest follow in one step.
 *
 * <p>A row is three cells: as the source has it, its key, and as the table has it or else NULL.
 */
final class BufferedInserts implements InsertBuffer {
  private final EventWriter writer;
  private final Buffer all = new Buffer(0);
  private final Buffer key = new Buffer(0);
  private final Buffer row = new Buffer(0);
  private final Buffer noKey = new Buffer(0);
  private Binding binding;
  private int rows;

  // How far it has been applied.
  private int applied;
  private int next;

  BufferedInserts(EventWriter writer, Binding binding) {
    this.writer = writer;
    this.binding = binding.copy();
  }

  @Override
  public void add(Buffer cells) {
    writer.checkSize(cells);
    EventWriter.setKey(key, binding, cells);
    Buffer mapped = binding.toRow(cells, Binding.NONE, row);
    addCell(cells);
    addCell(key);
    if (mapped == cells) {
      Cells.addNull(all);
    } else {
      addCell(mapped);
    }
    rows++;
  }

  private void addCell(Buffer bytes) {
    Cells.addTag(all, bytes.size());
    all.add(bytes);
  }

  @Override
  public int rows() {
    return rows;
  }

  @Override
  public int bytes() {
    return all.size();
  }

  @Override
  public void apply(IntFunction<@Nullable Position> positions) {
    // A table that is being copied again takes a change under two bindings.
    List<Binding> used = new ArrayList<>();
    while (applied < rows) {
      if (used.size() == 1 && used.get(0).isLike(binding)) {
        writer.take(positions.apply(rows - 1), rows - applied, true, this::addRest);
        break;
      }
      used.clear();
      read(row);
      next = Cells.end(all.array(), Cells.end(all.array(), next));
      writer.take(
          positions.apply(applied++),
          1,
          true,
          bound -> {
            used.add(bound);
            return writer.put(bound, null, row, Set.of());
          });
    }
    if (!used.isEmpty() && !used.get(0).isLike(binding)) {
      binding = used.get(0).copy();
    }
    all.clear();
    rows = 0;
    applied = 0;
    next = 0;
  }

  private int addRest(Binding bound) throws IOException {
    int bytes = 0;
    while (next < all.size()) {
      read(row);
      read(key);
      read(row);
      writer.addRow(bound, key, row, Binding.NONE, noKey);
      bytes += key.size() + row.size();
    }
    return bytes;
  }

  /** Copies the next cell, unless it is NULL. */
  private void read(Buffer out) {
    int cell = next;
    next = Cells.end(all.array(), cell);
    if (!Cells.isNull(all.array(), cell)) {
      int from = Cells.payload(all.array(), cell);
      out.set(all.array(), from, next - from);
    }
  }
}
