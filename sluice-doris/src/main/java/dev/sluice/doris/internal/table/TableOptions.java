package dev.sluice.doris.internal.table;

import dev.sluice.deliver.ColumnMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/**
 * What the user has said about the target table.
 *
 * @param types by folded column name: for new columns, and as the user's word on existing ones
 * @param excluded the folded names of columns that are not delivered
 * @param partitions the partition clause of a new table, or nothing
 */
public record TableOptions(
    Map<String, DorisType> types,
    Set<String> excluded,
    OptionalInt replication,
    OptionalInt buckets,
    String partitions) {
  public List<NestedField> delivered(Schema schema) {
    return schema.columns().stream()
        .filter(column -> !excluded.contains(ColumnMap.fold(column.name())))
        .toList();
  }

  Optional<DorisType> declared(String column) {
    return Optional.ofNullable(types.get(ColumnMap.fold(column)));
  }

  DorisType typeOf(NestedField column, boolean key) {
    return declared(column.name()).orElseGet(() -> DorisType.holding(column.type(), key));
  }
}
