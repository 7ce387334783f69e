package dev.sluice.internal.parquet;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.row.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.parquet.ParquetSchemaUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** Finds a table's column in one of its files, by field ids. */
final class Projection {
  private final List<ColumnDescriptor> descriptors;
  private final ParquetRows.Absent absent;
  private final List<Integer> leaves = new ArrayList<>();

  /**
   * What to read for a column.
   *
   * @param field with the table's parts in the table's order. Its leaves count from 0
   * @param leaves for each of those, its number among the file's
   */
  record Column(ParquetField field, List<Integer> leaves) {
    /** All of a stored column, as it is. */
    static Column whole(ParquetField stored) {
      return new Column(
          renumbered(stored, stored.firstLeaf()),
          IntStream.range(stored.firstLeaf(), stored.endLeaf()).boxed().toList());
    }

    private static ParquetField renumbered(ParquetField field, int first) {
      return field.kind() == ParquetField.Kind.VALUE
          ? ParquetField.value(field.name(), field.defined(), field.firstLeaf() - first)
          : ParquetField.group(
              field.name(),
              field.kind(),
              field.defined(),
              field.repeated(),
              field.parts().stream().map(part -> renumbered(part, first)).toList());
    }
  }

  private Projection(List<ColumnDescriptor> descriptors, ParquetRows.Absent absent) {
    this.descriptors = descriptors;
    this.absent = absent;
  }

  /** Empty if any part of the stored column would need converting, or a value filling in. */
  static Optional<Column> of(
      ParquetField stored,
      NestedField wanted,
      List<ColumnDescriptor> descriptors,
      ParquetRows.Absent absent) {
    Projection projection = new Projection(descriptors, absent);
    return Optional.ofNullable(projection.field(stored, wanted))
        .map(field -> new Column(field, projection.leaves));
  }

  /** Empty if a field has no id. */
  static Optional<Map<Integer, ParquetField>> byId(List<ParquetField> fields) {
    Map<Integer, ParquetField> byId = new HashMap<>();
    for (ParquetField field : fields) {
      if (field.id() == null) {
        return Optional.empty();
      }
      byId.put(field.id(), field);
    }
    return Optional.of(byId);
  }

  private @Nullable ParquetField field(ParquetField stored, NestedField wanted) {
    if (stored.kind() == ParquetField.Kind.VALUE) {
      leaves.add(stored.firstLeaf());
      return wanted.type().isPrimitiveType()
              && givesSameCells(descriptors.get(stored.firstLeaf()).getPrimitiveType(), wanted)
          ? ParquetField.value(stored.name(), stored.defined(), leaves.size() - 1)
          : null;
    } else if (!stored.kind().name().equals(wanted.type().typeId().name())) {
      return null;
    }
    int firstLeaf = leaves.size();
    List<ParquetField> parts = new ArrayList<>();
    for (NestedField part : wanted.type().asNestedType().fields()) {
      ParquetField found =
          stored.kind() == ParquetField.Kind.STRUCT
              ? member(stored, part)
              : field(stored.parts().get(parts.size()), part);
      if (found == null) {
        return null;
      }
      parts.add(found);
    }
    // With no stored part, nothing would show which structs are NULL.
    return leaves.size() == firstLeaf
        ? null
        : ParquetField.group(
            stored.name(), stored.kind(), stored.defined(), stored.repeated(), parts);
  }

  private @Nullable ParquetField member(ParquetField struct, NestedField wanted) {
    Map<Integer, ParquetField> members = byId(struct.parts()).orElse(null);
    if (members == null) {
      return null;
    } else if (members.containsKey(wanted.fieldId())) {
      return field(members.get(wanted.fieldId()), wanted);
    } else if (wanted.isRequired()) {
      return null;
    }
    Buffer cell = new Buffer(0);
    absent.add(wanted, cell);
    return Cells.isNull(cell.array(), 0) ? ParquetField.absent(wanted.name(), leaves.size()) : null;
  }

  private static boolean givesSameCells(PrimitiveType stored, NestedField column) {
    if (Storage.of(column.type()) == Storage.NONE) {
      return false;
    }
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    boolean integer = stored.getPrimitiveTypeName().name().matches("INT32|INT64");
    if (column.type() instanceof Types.LongType && integer) {
      return meaning == null
          || (meaning instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation whole
              && whole.isSigned());
    } else if (column.type() instanceof Types.DecimalType type && integer) {
      return Storage.of(type).isNumber()
          && meaning instanceof LogicalTypeAnnotation.DecimalLogicalTypeAnnotation decimal
          && decimal.getScale() == type.scale();
    }
    PrimitiveType expected =
        ParquetSchemaUtil.convert(new Schema(column), "table").getType(0).asPrimitiveType();
    return stored.getPrimitiveTypeName() == expected.getPrimitiveTypeName()
        && (stored.getPrimitiveTypeName() != PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY
            || stored.getTypeLength() == expected.getTypeLength())
        && Objects.equals(meaning, expected.getLogicalTypeAnnotation());
  }
}
