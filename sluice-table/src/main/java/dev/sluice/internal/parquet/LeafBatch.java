package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.cells.ColumnBatch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Moves through one column chunk, and holds a batch of its levels and cells. */
final class LeafBatch implements LeafValues {
  final int[] repetitions;
  final int[] definitions;

  /** For each level, where its cell starts in the data. One with no value has a NULL. */
  final int[] cells;

  byte[] data = new byte[0];

  /** Null unless the cells are those of a dictionary. */
  ColumnBatch.@Nullable Dictionary dictionary;

  private Source source;
  private int size;
  private int at;

  /** Where a chunk's batches come from. */
  interface Source {
    /** Replaces the batch's levels and cells. Returns how many there are, which is 0 at the end. */
    int fill(LeafBatch batch) throws IOException;

    /** Passes over up to so many levels, if that takes no decoding. Returns how many. */
    default long pass(long most) throws IOException {
      return 0;
    }
  }

  /** It is before its first level until {@link #advance}. */
  LeafBatch(Source source, int capacity) {
    this.source = source;
    this.repetitions = new int[capacity];
    this.definitions = new int[capacity];
    this.cells = new int[capacity];
  }

  /** Drops the batch, and goes on with the first level of another source. */
  void continueWith(Source rest) throws IOException {
    source = rest;
    fill();
  }

  /** Moves on by so many levels. */
  void advance(long levels) throws IOException {
    long next = at + levels;
    while (next >= size) {
      next -= size;
      next -= source.pass(next);
      fill();
      if (size == 0) {
        return;
      }
    }
    at = (int) next;
  }

  private void fill() throws IOException {
    at = 0;
    size = source.fill(this);
    if (size == 0) {
      repetitions[0] = 0;
      definitions[0] = -1;
    }
  }

  /** How many levels the batch has, from the current one. */
  int left() {
    return size - at;
  }

  /** The current level's place in the arrays. */
  int index() {
    return at;
  }

  @Override
  public int repetition() {
    return repetitions[at];
  }

  @Override
  public int definition() {
    return definitions[at];
  }

  /** Takes a NULL too. */
  @Override
  public void take(Buffer out) throws IOException {
    Cells.addCell(out, data, cells[at]);
    skip();
  }

  @Override
  public void skip() throws IOException {
    if (++at >= size) {
      fill();
    }
  }
}
