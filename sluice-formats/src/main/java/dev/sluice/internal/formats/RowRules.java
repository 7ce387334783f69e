package dev.sluice.internal.formats;

import dev.sluice.cells.Buffer;

/** What a table's definition asks of its rows beyond their types, for one pass over the input. */
public interface RowRules {
  RowRules NONE = new RowRules() {};

  /** Makes the rules for each pass. */
  interface Source {
    Source NONE = (plan, inOrder) -> RowRules.NONE;

    RowRules of(TablePlan plan, boolean inOrder);
  }

  /** A row has asked for the next number, which only a pass in input order can give it. */
  final class NeedsOrder extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public NeedsOrder() {
      super(null, null, false, false);
    }
  }

  /** Adds the cell for a row that leaves the column out, if the rules have one. */
  default boolean addDefault(int column, Buffer row) {
    return false;
  }

  /**
   * Whether the column's default is one that cannot be had, so that every row must give a value.
   */
  default boolean lacksDefault(int column) {
    return false;
  }

  /** Whether NULL in the column asks for the next number. */
  default boolean numbers(int column) {
    return false;
  }

  /** A reader that holds the rows of that one to the rules. */
  default Decoder enforcedOn(Decoder rows) {
    return rows;
  }
}
