package dev.sluice.changes.internal;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the columns of an equality delete, which still count when they have been dropped. */
final class EqualityColumns {
  private EqualityColumns() {}

  /** Each top-level column is taken from the newest schema that has it. */
  static Schema of(Table table, Schema current, List<Integer> ids) {
    List<Schema> newestFirst =
        Stream.concat(
                Stream.of(current),
                table.schemas().values().stream()
                    .sorted(Comparator.comparing(Schema::schemaId).reversed()))
            .toList();
    Map<Integer, NestedField> columns = new TreeMap<>();
    for (int id : ids) {
      Schema schema =
          newestFirst.stream()
              .filter(each -> each.findField(id) != null)
              .findFirst()
              .orElseThrow(
                  () ->
                      new SluiceException(
                          ErrorCode.UNSUPPORTED,
                          "An equality delete of %s names the field id %d, which none of its schemas has. Compact the table."
                              .formatted(table.name(), id)));
      TypeUtil.select(schema, Set.copyOf(ids))
          .columns()
          .forEach(column -> columns.putIfAbsent(column.fieldId(), column.asOptional()));
    }
    return new Schema(List.copyOf(columns.values()));
  }
}
