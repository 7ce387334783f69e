package dev.sluice.cdc;

import dev.sluice.cells.Buffer;
import java.sql.SQLException;
import org.apache.iceberg.types.Type;

/** Reads one column's values, whether a copy or the log has sent them. For one thread. */
public interface ValueDecoder {
  /**
   * Adds the cell for a value of the row.
   *
   * @throws IllegalArgumentException with the cause, if the lake's type cannot hold it exactly
   */
  void addCell(Row row, int column, Buffer out) throws SQLException;

  /** The value as the server would print it. */
  String text(Row row, int column) throws SQLException;

  /** Makes decoders for the columns of a table. */
  interface Factory<D> {
    /** The type is the column's in {@link Definition#schema}, or string if the lake keeps text. */
    ValueDecoder decoder(D table, int column, Type type);
  }
}
