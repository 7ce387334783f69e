package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import java.io.IOException;

/** Puts the cells of columns together from their primitive parts. */
final class Assembler {
  private final LeafValues[] leaves;

  /** A row has outgrown the room that it was given. */
  static final class TooLong extends IOException {
    private static final long serialVersionUID = 1L;
  }

  /** The array has the leaves by number, and may change between rows. */
  Assembler(LeafValues[] leaves) {
    this.leaves = leaves;
  }

  /** Adds the column's next cell. Lists cannot take the buffer past {@code mostSize}. */
  void add(ParquetField column, Buffer out, int mostSize) throws IOException {
    add(column, 0, 0, out, mostSize);
  }

  private void add(ParquetField field, int repetition, int outerLevel, Buffer out, int mostSize)
      throws IOException {
    if (field.kind() == ParquetField.Kind.ABSENT) {
      Cells.addNull(out);
      return;
    }
    LeafValues first = leaves[field.firstLeaf()];
    if (first.definition() < field.defined()) {
      skip(field, repetition, outerLevel);
      Cells.addNull(out);
    } else if (field.kind() == ParquetField.Kind.VALUE) {
      if (first.repetition() != repetition) {
        throw outOfStep(field);
      }
      first.take(out);
    } else {
      int cell = Cells.open(out);
      if (field.kind() == ParquetField.Kind.STRUCT) {
        addParts(field, repetition, field.defined(), out, mostSize);
      } else if (first.definition() == field.defined()) {
        skip(field, repetition, field.defined());
      } else {
        addParts(field, repetition, field.defined() + 1, out, mostSize);
        while (first.repetition() == field.repeated()) {
          addParts(field, field.repeated(), field.defined() + 1, out, mostSize);
        }
      }
      Cells.close(out, cell);
    }
  }

  private void addParts(ParquetField field, int repetition, int level, Buffer out, int mostSize)
      throws IOException {
    for (ParquetField part : field.parts()) {
      add(part, repetition, level, out, mostSize);
      if (out.size() > mostSize) {
        throw new TooLong();
      }
    }
  }

  private void skip(ParquetField field, int repetition, int definition) throws IOException {
    for (int number = field.firstLeaf(); number < field.endLeaf(); number++) {
      LeafValues leaf = leaves[number];
      if (leaf.repetition() != repetition || leaf.definition() != definition) {
        throw outOfStep(field);
      }
      leaf.skip();
    }
  }

  private static IOException outOfStep(ParquetField field) {
    return new IOException("the values of " + field.name() + " do not line up with its rows");
  }
}
