package dev.sluice.internal.columns;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Finds a type for the values of two others. It holds nearly all of them exactly: the largest longs
 * do not fit a double, and must be refused one by one. Ids of nested parts mean nothing.
 */
public final class CommonTypes {

  private CommonTypes() {}

  public static Optional<Type> of(Type first, Type second) {
    if (first.isStructType() && second.isStructType()) {
      return struct(first.asStructType(), second.asStructType());
    } else if (first.isListType() && second.isListType()) {
      return of(first.asListType().elementType(), second.asListType().elementType())
          .map(element -> Types.ListType.ofOptional(0, element));
    } else if (first.isMapType() && second.isMapType()) {
      return of(first.asMapType().keyType(), second.asMapType().keyType())
          .flatMap(
              key ->
                  of(first.asMapType().valueType(), second.asMapType().valueType())
                      .map(value -> Types.MapType.ofOptional(0, 0, key, value)));
    } else if (first.equals(second)) {
      return Optional.of(first);
    } else if ((isWhole(first) && isFloating(second)) || (isFloating(first) && isWhole(second))) {
      return Optional.of(Types.DoubleType.get());
    }
    return widened(first, second).or(() -> widened(second, first)).or(() -> decimal(first, second));
  }

  private static boolean isWhole(Type type) {
    return type instanceof Types.IntegerType || type instanceof Types.LongType;
  }

  private static boolean isFloating(Type type) {
    return type instanceof Types.FloatType || type instanceof Types.DoubleType;
  }

  private static Optional<Type> struct(Types.StructType first, Types.StructType second) {
    List<NestedField> fields = new ArrayList<>();
    first.fields().forEach(field -> fields.add(field.asOptional()));
    ColumnNames names = ColumnNames.of(fields);
    for (NestedField field : second.fields()) {
      int position = names.find(field.name());
      if (position < 0) {
        fields.add(field.asOptional());
        continue;
      }
      Optional<Type> type = of(fields.get(position).type(), field.type());
      if (type.isEmpty()) {
        return type;
      }
      fields.set(position, NestedField.optional(0, fields.get(position).name(), type.get()));
    }
    return Optional.of(Types.StructType.of(fields));
  }

  private static Optional<Type> widened(Type narrow, Type wide) {
    boolean holds =
        switch (narrow.typeId()) {
          case UNKNOWN -> true;
          case INTEGER -> wide instanceof Types.LongType;
          case FLOAT -> wide instanceof Types.DoubleType;
          case DATE -> wide.equals(Types.TimestampType.withoutZone());
          case FIXED -> wide instanceof Types.BinaryType;
          default -> false;
        };
    return holds ? Optional.of(wide) : Optional.empty();
  }

  private static Optional<Type> decimal(Type first, Type second) {
    Types.DecimalType one = asDecimal(first);
    Types.DecimalType other = asDecimal(second);
    if (one == null || other == null) {
      return Optional.empty();
    }
    int scale = Math.max(one.scale(), other.scale());
    int digits = Math.max(one.precision() - one.scale(), other.precision() - other.scale());
    // At the limit, a value that needs every digit is a bad row.
    return Optional.of(Types.DecimalType.of(Math.min(digits + scale, MOST_DIGITS), scale));
  }

  private static Types.@Nullable DecimalType asDecimal(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> Types.DecimalType.of(10, 0);
      case LONG -> Types.DecimalType.of(19, 0);
      case DECIMAL -> (Types.DecimalType) type;
      default -> null;
    };
  }

  /** A type as a user writes it, without ids. */
  public static String describe(Type type) {
    if (type.isStructType()) {
      return type.asStructType().fields().stream()
          .map(field -> ValueText.printable(field.name()) + ": " + describe(field.type()))
          .collect(Collectors.joining(", ", "struct<", ">"));
    } else if (type.isListType()) {
      return "list<" + describe(type.asListType().elementType()) + ">";
    } else if (type.isMapType()) {
      return "map<%s, %s>"
          .formatted(describe(type.asMapType().keyType()), describe(type.asMapType().valueType()));
    }
    return type.toString();
  }
}
