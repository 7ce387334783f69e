package dev.sluice.internal.formats.typed;

import java.util.List;
import java.util.Set;

/**
 * What a file says of its columns.
 *
 * @param schema the format's own description. With an equal calendar, equal ones mean equal fields.
 * @param allNull the columns in which the file is known to have no value
 */
public record StoredColumns(
    Object schema, WriterCalendar calendar, List<StoredField> fields, Set<String> allNull) {
  List<String> names() {
    return fields.stream().map(StoredField::name).toList();
  }

  boolean hasValues(StoredField field) {
    return field.kind() != StoredField.Kind.UNTYPED && !allNull.contains(field.name());
  }
}
