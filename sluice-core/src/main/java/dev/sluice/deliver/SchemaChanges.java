package dev.sluice.deliver;

import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Finds the changes of schema that alter rows which were already delivered. */
final class SchemaChanges {
  private SchemaChanges() {}

  /** The first such change, as a sentence. */
  static Optional<String> obstacle(Schema before, Schema after) {
    for (NestedField column : after.columns()) {
      NestedField earlier = before.asStruct().field(column.fieldId());
      String name = ValueText.quote(column.name());
      if (earlier == null && column.initialDefault() != null) {
        return Optional.of("The new column " + name + " has a default, so every row has changed.");
      } else if (earlier != null && !follows(earlier.type(), column.type())) {
        return Optional.of(
            "The column %s has changed from %s to %s."
                .formatted(name, earlier.type(), column.type()));
      }
    }
    return Optional.empty();
  }

  /** Whether a column was dropped, and a new one has its name. */
  static boolean replacesColumn(Schema before, Schema after) {
    return after.columns().stream()
        .anyMatch(
            column ->
                before.findField(column.fieldId()) == null
                    && before.asStruct().caseInsensitiveField(column.name()) != null);
  }

  private static boolean follows(Type before, Type after) {
    if (before.isPrimitiveType() && after.isPrimitiveType()) {
      return TypeUtil.isPromotionAllowed(before, after.asPrimitiveType())
          || (before instanceof Types.DateType && after.toString().matches("timestamp(_ns)?"));
    }
    return outline(before).equals(outline(after));
  }

  /** A nested type without its comments and nullability, which no target holds. */
  private static String outline(Type type) {
    return type.isNestedType()
        ? type.asNestedType().fields().stream()
            .map(field -> field.fieldId() + Json.text(field.name()) + outline(field.type()))
            .collect(Collectors.joining(",", "<", ">"))
        : type.toString();
  }
}
