package dev.sluice.internal.json;

import dev.sluice.SluiceException;
import dev.sluice.internal.io.Buffer;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Turns JSON objects that are plain rows into cells, and finds their columns on the way. For one
 * thread.
 */
public final class JsonRows {
  private final InferredColumns inferred;
  private final Buffer text = new Buffer(0);
  private final Buffer laterText = new Buffer(0);
  private final JsonObject row;
  private final JsonObject laterRow;

  /**
   * Starts with no columns.
   *
   * @param zone that of timestamps with no offset
   * @param ignored the folded names of members that are no columns
   * @param known the columns whose types are not to be guessed
   */
  public JsonRows(
      JsonLimits limits,
      @Nullable ZoneId zone,
      Set<String> ignored,
      Supplier<List<NestedField>> known) {
    this.inferred = new InferredColumns(new PlainJson(zone), limits, ignored, known);
    this.row = new JsonObject(limits);
    this.laterRow = new JsonObject(limits);
  }

  /** Lets a row that is yet to come count toward the guesses. */
  public void observe(byte[] line, int from, int to) {
    JsonText.load(laterText, line, from, to);
    try {
      laterRow.readAll(laterText, 0);
      inferred.observe(laterRow);
    } catch (SluiceException e) {
      // It is reported when its turn comes.
    }
  }

  /**
   * Reads a row, and adds the columns that it is the first to show.
   *
   * @param lookAhead called before a type is guessed, to {@link #observe} later rows
   */
  public JsonObject read(byte[] line, int from, int to, Runnable lookAhead) {
    JsonText.load(text, line, from, to);
    row.readAll(text, 0);
    if (columns().bind(row) >= 0) {
      inferred.addFrom(row, lookAhead);
      columns().bind(row);
    }
    return row;
  }

  /** Another object whenever the columns have changed. It is bound to the row that was read. */
  public JsonColumns columns() {
    return inferred.columns();
  }

  /**
   * Fills the buffer with the cells of the row that was read. That may give its structs new fields.
   */
  public void encode(Buffer cells) {
    JsonColumns columns = columns();
    cells.clear();
    for (int column = 0; column < columns.fields().size(); column++) {
      if (!columns.tryAdd(column, row, cells)) {
        if (!inferred.extend(column, row)) {
          throw columns.misfit(column, row);
        }
        columns().bind(row);
        encode(cells);
        return;
      }
    }
  }
}
