package dev.sluice.cells;

import dev.sluice.internal.io.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Writes a run of rows in two passes: the fields a column at a time, and then the lines, by copying
 * alone. A value of a dictionary is written once, however many rows have it. For one thread, which
 * it costs under 3 MiB.
 *
 * <p>A field is a span of {@link #text}: its start in the high bits of an int, and its length in
 * the low ones. The text holds the end of a line, the fields of dictionaries, and from {@link
 * #KEPT_BYTES} on those of one run.
 */
public final class BatchEncoder {
  /** A longer field is left to the encoder of single rows. */
  public static final int LONGEST_FIELD = 1023;

  /** Copying four words costs less than a call to copy fewer bytes. */
  private static final int SHORT_FIELD = 4 * Long.BYTES;

  private static final int LENGTH_BITS = 10;
  private static final int MOST_FIELDS = 4096;
  private static final int KEPT_BYTES = 1 << 20;
  private static final int RUN_BYTES = 512 << 10;

  private final Fields fields;
  private final int columns;
  private final int room;
  private final int mostRows;
  private final int lineEnd;
  private final byte[] text;

  /** By row, the span of each field and of the line's end. */
  private final int[] spans;

  /** For each byte of the dictionaries, the span of the cell that starts there, or 0. */
  private final int[] known = new int[1 << 18];

  private final ColumnBatch.@Nullable Dictionary[] dictionaries;

  /** Where each column's dictionary starts in {@link #known}, or -1 if it did not fit. */
  private final int[] knownFrom;

  private int knownEnd;
  private int keptEnd;
  private int runEnd;

  /** Shrinks while runs end early, so that little is written in vain. */
  private int rowsToTry;

  /** Writes one field, with all that comes before its value. */
  public interface Fields {
    /** Returns where it ends, or -1 if it is too long or its row must be looked at. */
    int put(int column, byte[] data, int cell, byte[] text, int at);
  }

  /** The room is the most bytes that writing one field touches. */
  public BatchEncoder(Fields fields, int columns, int room, byte[] endOfLine) {
    this.fields = fields;
    this.columns = columns;
    this.room = room;
    this.mostRows = Math.max(1, MOST_FIELDS / columns);
    this.lineEnd = endOfLine.length;
    this.text = Arrays.copyOf(endOfLine, KEPT_BYTES + RUN_BYTES + room + Bytes.PADDING);
    this.spans = new int[mostRows * (columns + 1)];
    for (int row = 0; row < mostRows; row++) {
      spans[row * (columns + 1) + columns] = lineEnd;
    }
    this.dictionaries = new ColumnBatch.Dictionary[columns];
    this.knownFrom = new int[columns];
    this.rowsToTry = mostRows;
    forget();
  }

  /** Has each value written anew. */
  public void forget() {
    Arrays.fill(known, 0, knownEnd, 0);
    Arrays.fill(dictionaries, null);
    knownEnd = 0;
    keptEnd = lineEnd;
  }

  /**
   * Adds lines for the run's first rows, as far as the buffer stays within a size. Returns how
   * many, which may be none.
   *
   * @param positions each column's position in the run
   */
  public int encode(ColumnBatch run, int[] positions, long most, Buffer out, int mostBytes) {
    int tried = run.length((int) Math.min(most, rowsToTry));
    for (int column = 0; column < columns; column++) {
      ColumnBatch.Dictionary dictionary = run.column(positions[column]).dictionary();
      if (dictionary != null
          && dictionaries[column] != null
          && dictionaries[column] != dictionary) {
        forget();
      }
    }
    runEnd = KEPT_BYTES;
    int rows = tried;
    for (int column = 0; column < columns && rows > 0; column++) {
      ColumnBatch.Column cells = run.column(positions[column]);
      rows = remembers(column, cells) ? lookUp(column, cells, rows) : write(column, cells, rows);
    }
    rowsToTry = Math.min(mostRows, rows < tried ? rows + 1 : 2 * rowsToTry);
    return join(rows, out, mostBytes);
  }

  private boolean remembers(int column, ColumnBatch.Column cells) {
    ColumnBatch.Dictionary dictionary = cells.dictionary();
    if (dictionary != null && dictionaries[column] == null) {
      dictionaries[column] = dictionary;
      boolean fits = dictionary.bytes <= (known.length - knownEnd) / 2;
      knownFrom[column] = fits ? knownEnd : -1;
      knownEnd += fits ? dictionary.bytes : 0;
    }
    return dictionary != null && knownFrom[column] >= 0;
  }

  /** Like {@link #write}, for a column whose fields are remembered. */
  private int lookUp(int column, ColumnBatch.Column source, int rows) {
    int[] cells = source.cells();
    int first = source.first();
    int from = knownFrom[column];
    for (int row = 0, at = column; row < rows; row++, at += columns + 1) {
      int span = known[from + cells[first + row]];
      if (span == 0 && (span = keep(column, source.data(), cells[first + row])) == 0) {
        return row;
      }
      spans[at] = span;
    }
    return rows;
  }

  private int keep(int column, byte[] data, int cell) {
    if (keptEnd > KEPT_BYTES - room) {
      return putInRun(column, data, cell);
    }
    int span = put(column, data, cell, keptEnd);
    keptEnd += span & LONGEST_FIELD;
    known[knownFrom[column] + cell] = span;
    return span;
  }

  /** Writes a column's fields, and returns how many rows now have theirs. */
  private int write(int column, ColumnBatch.Column source, int rows) {
    byte[] data = source.data();
    int[] cells = source.cells();
    int first = source.first();
    for (int row = 0, at = column; row < rows; row++, at += columns + 1) {
      spans[at] = putInRun(column, data, cells[first + row]);
      if (spans[at] == 0) {
        return row;
      }
    }
    return rows;
  }

  private int putInRun(int column, byte[] data, int cell) {
    int span = runEnd > KEPT_BYTES + RUN_BYTES ? 0 : put(column, data, cell, runEnd);
    runEnd += span & LONGEST_FIELD;
    return span;
  }

  /** Returns the field's span, or 0 if there is none. */
  private int put(int column, byte[] data, int cell, int at) {
    int end = fields.put(column, data, cell, text, at);
    return end < 0 || end - at > LONGEST_FIELD ? 0 : at << LENGTH_BITS | (end - at);
  }

  private int join(int rows, Buffer out, int mostBytes) {
    int fitting = rows;
    int bytes = length(0, rows);
    while (fitting > 0 && bytes > mostBytes - out.size()) {
      fitting--;
      bytes -= length(fitting, fitting + 1);
    }
    byte[] target = out.ensure(bytes);
    int at = out.size();
    for (int i = 0, end = fitting * (columns + 1); i < end; i++) {
      int length = spans[i] & LONGEST_FIELD;
      int from = spans[i] >>> LENGTH_BITS;
      if (length <= SHORT_FIELD && at <= target.length - SHORT_FIELD) {
        Bytes.writeLong(target, at, Bytes.readLong(text, from));
        Bytes.writeLong(target, at + 8, Bytes.readLong(text, from + 8));
        Bytes.writeLong(target, at + 16, Bytes.readLong(text, from + 16));
        Bytes.writeLong(target, at + 24, Bytes.readLong(text, from + 24));
      } else {
        System.arraycopy(text, from, target, at, length);
      }
      at += length;
    }
    out.resize(at);
    return fitting;
  }

  private int length(int fromRow, int toRow) {
    int bytes = 0;
    for (int i = fromRow * (columns + 1), end = toRow * (columns + 1); i < end; i++) {
      bytes += spans[i] & LONGEST_FIELD;
    }
    return bytes;
  }
}
