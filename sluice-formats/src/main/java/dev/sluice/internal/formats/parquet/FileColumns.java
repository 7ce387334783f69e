package dev.sluice.internal.formats.parquet;

import dev.sluice.internal.formats.FoundColumn;
import dev.sluice.internal.parquet.ParquetField;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;

/**
 * The columns of files that have one schema and one calendar, and what they are in Iceberg's terms.
 */
record FileColumns(MessageType schema, List<ParquetField> fields, WriterCalendar calendar) {
  List<String> names() {
    return fields.stream().map(ParquetField::name).toList();
  }

  List<PrimitiveType> leaves() {
    return schema.getColumns().stream().map(ColumnDescriptor::getPrimitiveType).toList();
  }

  /** The columns for a new table. Only format 3 has nanoseconds. */
  List<FoundColumn> found(boolean nanos) {
    List<PrimitiveType> leaves = leaves();
    return fields.stream()
        .map(
            field ->
                new FoundColumn(
                    field.name(),
                    type(field, leaves, nanos),
                    field.kind() == ParquetField.Kind.VALUE
                            && StoredValues.hasNoType(leaves.get(field.firstLeaf()))
                        ? FoundColumn.Basis.UNSEEN
                        : FoundColumn.Basis.STATED))
        .toList();
  }

  Type type(ParquetField field, List<PrimitiveType> leaves, boolean nanos) {
    List<Type> parts = field.parts().stream().map(part -> type(part, leaves, nanos)).toList();
    return switch (field.kind()) {
      case VALUE, ABSENT -> {
        PrimitiveType leaf = leaves.get(field.firstLeaf());
        yield StoredValues.hasNoType(leaf)
            ? Types.StringType.get()
            : StoredValues.of(
                    leaf,
                    nanos ? Types.UnknownType.get() : Types.TimestampType.withZone(),
                    calendar)
                .type();
      }
      case LIST -> Types.ListType.ofOptional(0, parts.get(0));
      case MAP -> Types.MapType.ofOptional(0, 0, parts.get(0), parts.get(1));
      case STRUCT ->
          Types.StructType.of(
              IntStream.range(0, parts.size())
                  .mapToObj(
                      part ->
                          NestedField.optional(0, field.parts().get(part).name(), parts.get(part)))
                  .toList());
    };
  }
}
