package dev.sluice.internal.formats;

import java.util.Set;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The table that a load writes to, whether or not it exists yet.
 *
 * @param inferredColumns the ids of the columns that take plainly written values only
 */
public record TablePlan(
    Schema schema,
    PartitionSpec spec,
    TableKeys keys,
    Set<Integer> inferredColumns,
    int formatVersion) {
  /** Whether the column must have a value in every row. */
  public boolean requires(NestedField column) {
    return column.isRequired() || keys.primary().contains(column.fieldId());
  }

  /** Whether some key covers every row, so that loading a row again cannot double it. */
  public boolean identifiesRows() {
    return keys.all().stream()
        .anyMatch(key -> key.stream().map(schema::findField).allMatch(this::requires));
  }
}
