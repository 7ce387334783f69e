package dev.sluice.verify;

import dev.sluice.cells.RowView;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Another system's table, whose rows can be read to compare them with the lake's. A sink's session
 * that implements this can be verified and repaired.
 */
public interface Copy {
  /** Those of the schema's columns that it is meant to have. */
  default List<NestedField> columnsOf(Schema schema) throws IOException {
    return schema.columns();
  }

  /** Whether it gives a double with only 16 significant digits, and a float with 7. */
  default boolean roundsFloats() throws IOException {
    return false;
  }

  /** Refuses if whole rows of these columns would empty others that the delivery has filled. */
  default void checkRepairable(String incarnation, List<NestedField> columns) throws IOException {}

  /**
   * Gives every row, in any order, with a value for each of the columns. The list may be reused.
   *
   * <p>A value is as in Iceberg's generic records, or is any text or number that spells it. A date
   * or a time may be its count of units, bytes may be hexadecimal, a nested value may be JSON, a
   * struct may be a list of its values, and a map a list of pairs.
   */
  void read(List<NestedField> columns, Consumer<List<@Nullable Object>> rows) throws IOException;

  /**
   * The same rows in parts, which several threads then read at once in place of {@link #read}. None
   * if the copy cannot be read that way.
   */
  default List<Part> parts(List<NestedField> columns) throws IOException {
    return List.of();
  }

  /** Some of a copy's rows. */
  interface Part {
    /** Gives each row as cells of the columns' types. The view may be reused. */
    void read(Consumer<RowView> rows) throws IOException;
  }
}
