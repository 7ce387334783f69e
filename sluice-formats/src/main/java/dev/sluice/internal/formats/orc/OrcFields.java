package dev.sluice.internal.formats.orc;

import dev.sluice.internal.formats.ReadSettings;
import dev.sluice.internal.formats.typed.SchemaLimits;
import dev.sluice.internal.formats.typed.StoredField;
import dev.sluice.internal.formats.typed.StoredTimes;
import dev.sluice.internal.formats.typed.StoredValues;
import dev.sluice.internal.formats.typed.WriterCalendar;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.orc.TypeDescription;

/** Finds what the columns of one ORC schema hold, in the cells that {@link OrcRows} makes. */
final class OrcFields {
  private final SchemaLimits limits;
  private final WriterCalendar calendar;

  OrcFields(ReadSettings settings, WriterCalendar calendar) {
    this.limits = new SchemaLimits(settings);
    this.calendar = calendar;
  }

  /** A file whose rows are not structs has one column, and one with no rows may have none. */
  List<StoredField> columns(TypeDescription row) throws IOException {
    return row.getCategory() == TypeDescription.Category.STRUCT
        ? parts(row, 1)
        : List.of(field("value", row, 1));
  }

  private List<StoredField> parts(TypeDescription type, int depth) throws IOException {
    List<StoredField> parts = new ArrayList<>();
    for (TypeDescription child : type.getChildren()) {
      String name =
          type.getCategory() == TypeDescription.Category.STRUCT
              ? type.getFieldNames().get(parts.size())
              : StoredField.member(parts.size());
      parts.add(field(name, child, depth));
    }
    return parts;
  }

  private StoredField field(String name, TypeDescription type, int depth) throws IOException {
    if (type.getCategory().isPrimitive()) {
      limits.addColumn();
      return StoredField.value(name, wanted -> values(type, wanted));
    } else if (type.getChildren().isEmpty()) {
      throw new IOException(name + " has no fields, which Iceberg has no type for");
    }
    limits.checkDepth(depth);
    StoredField.Kind kind =
        switch (type.getCategory()) {
          case LIST -> StoredField.Kind.LIST;
          case MAP -> StoredField.Kind.MAP;
          default -> StoredField.Kind.STRUCT;
        };
    return StoredField.nested(name, kind, parts(type, depth + 1));
  }

  private StoredValues values(TypeDescription type, Type wanted) {
    return switch (type.getCategory()) {
      case BOOLEAN -> StoredValues.exact(Types.BooleanType.get());
      case BYTE, SHORT, INT -> StoredValues.exact(Types.IntegerType.get());
      case LONG -> StoredValues.exact(Types.LongType.get());
      case FLOAT -> StoredValues.exact(Types.FloatType.get());
      case DOUBLE -> StoredValues.exact(Types.DoubleType.get());
      case STRING, VARCHAR, CHAR -> StoredValues.strings();
      case BINARY -> StoredValues.exact(Types.BinaryType.get());
      case DATE -> StoredValues.dates(calendar);
      case TIMESTAMP -> StoredTimes.millisAndNanos(true, wanted, calendar);
      case TIMESTAMP_INSTANT -> StoredTimes.millisAndNanos(false, wanted, calendar);
      case DECIMAL ->
          type.getPrecision() <= TypeDescription.MAX_DECIMAL64_PRECISION
              ? StoredValues.decimals(type.getPrecision(), type.getScale(), true)
              : StoredValues.writtenAs(Types.DecimalType.of(type.getPrecision(), type.getScale()));
      case LIST, MAP, STRUCT, UNION -> throw new IllegalArgumentException("Not flat: " + type);
    };
  }
}
