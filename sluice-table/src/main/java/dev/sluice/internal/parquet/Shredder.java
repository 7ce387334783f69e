package dev.sluice.internal.parquet;

import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Takes one primitive part out of the cells of a nested column, with its levels. */
final class Shredder {
  private final ColumnValues out;
  private final boolean numbers;
  private final Runnable full;
  private final List<ParquetField> path = new ArrayList<>();

  /** For each step of the path, which of its parts is the next. */
  private final int[] turns;

  private boolean maySplit;
  private boolean overflowed;

  /**
   * @param full uses the values up. It runs between rows, unless one row alone has too many.
   */
  Shredder(ParquetField column, int leaf, Storage storage, ColumnValues out, Runnable full) {
    this.out = out;
    this.numbers = storage.isNumber();
    this.full = full;
    IntStream.Builder chosen = IntStream.builder();
    ParquetField step = column;
    while (step.kind() != ParquetField.Kind.VALUE) {
      int turn = 0;
      while (step.parts().get(turn).endLeaf() <= leaf) {
        turn++;
      }
      path.add(step);
      chosen.add(turn);
      step = step.parts().get(turn);
    }
    path.add(step);
    this.turns = chosen.build().toArray();
  }

  /** Reads the batch's next column, and does not move on from it. */
  void shred(RowBatch batch) {
    out.start(batch.data());
    for (int row = 0; row < batch.rows(); row++) {
      int rows = out.rows;
      int count = out.count;
      maySplit = rows == 0;
      walk(0, batch.cursors()[row], 0, 0);
      if (overflowed) {
        overflowed = false;
        out.rows = rows;
        out.count = count;
        flush();
        row--;
      }
    }
    flush();
  }

  private void flush() {
    full.run();
    out.start(out.data);
  }

  private void walk(int depth, int cell, int repetition, int outerLevel) {
    byte[] data = out.data;
    ParquetField field = path.get(depth);
    if (Cells.isNull(data, cell)) {
      if (outerLevel == field.defined()) {
        throw new IllegalStateException("NULL in the required field " + field.name());
      }
      addLevels(repetition, outerLevel);
    } else if (depth == turns.length) {
      if (addLevels(repetition, field.defined())) {
        out.addValue(cell, numbers);
      }
    } else if (field.kind() == ParquetField.Kind.STRUCT) {
      walk(depth + 1, skip(Cells.payload(data, cell), turns[depth]), repetition, field.defined());
    } else {
      int first = Cells.payload(data, cell);
      int end = Cells.end(data, cell);
      if (first == end) {
        addLevels(repetition, field.defined());
      }
      for (int entry = first;
          entry < end && !overflowed;
          entry = skip(entry, field.parts().size())) {
        walk(
            depth + 1,
            skip(entry, turns[depth]),
            entry == first ? repetition : field.repeated(),
            field.defined() + 1);
      }
    }
  }

  private int skip(int first, int cells) {
    int cell = first;
    for (int i = 0; i < cells; i++) {
      cell = Cells.end(out.data, cell);
    }
    return cell;
  }

  private boolean addLevels(int repetition, int definition) {
    if (out.rows == out.levels.length) {
      if (!maySplit) {
        overflowed = true;
        return false;
      }
      flush();
    }
    out.repetitions[out.rows] = repetition;
    out.levels[out.rows++] = definition;
    return true;
  }
}
