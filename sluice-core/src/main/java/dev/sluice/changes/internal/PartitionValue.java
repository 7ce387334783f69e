package dev.sluice.changes.internal;

import dev.sluice.cells.RowView;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.row.Values;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * One field of a delete file's partition.
 *
 * @param transform as a partition spec spells it
 * @param value as {@link #text} gives it
 */
record PartitionValue(int sourceId, String transform, @Nullable String value) {
  static List<PartitionValue> of(ContentFile<?> file, PartitionSpec spec) {
    List<PartitionValue> values = new ArrayList<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (!field.transform().isVoid()) {
        values.add(
            new PartitionValue(
                field.sourceId(),
                field.transform().toString(),
                text(file.partition().get(i, Object.class))));
      }
    }
    return values;
  }

  static @Nullable String text(@Nullable Object value) {
    return value == null ? null : ValueText.of(value);
  }

  /** Tells whether a row of these columns, the source among them, has this partition value. */
  @SuppressWarnings("unchecked")
  Predicate<RowView> matcher(Schema columns) {
    NestedField source = columns.findField(sourceId);
    int column = columns.columns().indexOf(source);
    Function<@Nullable Object, ?> function =
        ((Transform<Object, ?>) Transforms.fromString(transform)).bind(source.type());
    return row ->
        Objects.equals(
            value,
            text(function.apply(Values.read(source.type(), row.data(column), row.cell(column)))));
  }
}
