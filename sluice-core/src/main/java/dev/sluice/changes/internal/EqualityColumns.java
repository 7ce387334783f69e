package dev.sluice.changes.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the columns of an equality delete, which still count when they have been dropped. */
final class EqualityColumns {
  private EqualityColumns() {}

  /** Each top-level column is taken from the newest schema that has all of its fields. */
  static Schema of(Table table, Schema current, List<Integer> ids) {
    List<Schema> newestFirst =
        Stream.concat(
                Stream.of(current),
                table.schemas().values().stream()
                    .sorted(Comparator.comparing(Schema::schemaId).reversed()))
            .toList();
    Map<Integer, NestedField> columns = new TreeMap<>();
    for (Schema schema : newestFirst) {
      for (NestedField column : TypeUtil.select(schema, Set.copyOf(ids)).columns()) {
        columns.merge(
            column.fieldId(),
            column.asOptional(),
            (newer, older) ->
                idsIn(List.of(older)).size() > idsIn(List.of(newer)).size() ? older : newer);
      }
    }
    if (!idsIn(columns.values()).containsAll(ids)) {
      throw new SluiceException(
          ErrorCode.UNSUPPORTED,
          "An equality delete of %s names the field ids %s, which its schemas no longer have. Compact the table."
              .formatted(table.name(), ids));
    }
    return new Schema(List.copyOf(columns.values()));
  }

  private static Set<Integer> idsIn(Collection<NestedField> columns) {
    return TypeUtil.indexById(Types.StructType.of(List.copyOf(columns))).keySet();
  }
}
