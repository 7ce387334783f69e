package dev.sluice.changes.internal;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Puts the fields of a caller's nested records in the schema's order, finding them by name. */
final class NamedFields {
  private NamedFields() {}

  /**
   * The value, with each struct in it laid out as the type says.
   *
   * @throws ClassCastException for a struct that is no {@link Record}, and so has no names
   * @throws IllegalArgumentException if a field is missing, or a required one is null
   */
  static @Nullable Object inOrder(Type type, @Nullable Object value) {
    if (value == null || !type.isNestedType()) {
      return value;
    }
    List<NestedField> fields = type.asNestedType().fields();
    if (type.isListType()) {
      return ((Collection<?>) value).stream().map(element -> of(fields.get(0), element)).toList();
    } else if (type.isMapType()) {
      Map<?, ?> given = (Map<?, ?>) value;
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      given.forEach((key, held) -> map.put(of(fields.get(0), key), of(fields.get(1), held)));
      check(map.size() == given.size());
      return map;
    }
    Record given = (Record) value;
    Record struct = GenericRecord.create(type.asStructType());
    for (NestedField field : fields) {
      check(given.struct().field(field.name()) != null);
      struct.setField(field.name(), of(field, given.getField(field.name())));
    }
    return struct;
  }

  private static @Nullable Object of(NestedField field, @Nullable Object value) {
    check(value != null || field.isOptional());
    return inOrder(field.type(), value);
  }

  private static void check(boolean fits) {
    if (!fits) {
      throw new IllegalArgumentException("The value does not have the type's fields");
    }
  }
}
