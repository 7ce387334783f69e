package dev.sluice.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cells.ValueText;
import dev.sluice.internal.text.VariantJson;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.variants.Variant;

/** Writes values as SQL, so that DuckDB's parser says what its appender should have stored. */
final class Literals {
  private Literals() {}

  static String of(Type type, Object value) {
    return "CAST("
        + (value == null ? "NULL" : text(type, value))
        + " AS "
        + DuckDbColumn.sqlType(type)
        + ")";
  }

  private static String text(Type type, Object value) {
    if (value instanceof Record struct) {
      return type.asStructType().fields().stream()
          .map(
              field -> quote(field.name()) + ": " + of(field.type(), struct.getField(field.name())))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof List<?> list) {
      return list.stream()
          .map(element -> of(type.asListType().elementType(), element))
          .collect(Collectors.joining(", ", "[", "]"));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(
              entry ->
                  of(type.asMapType().keyType(), entry.getKey())
                      + ": "
                      + of(type.asMapType().valueType(), entry.getValue()))
          .collect(Collectors.joining(", ", "MAP {", "}"));
    } else if (value instanceof ByteBuffer bytes) {
      return "unhex('" + HexFormat.of().formatHex(ByteBuffers.toByteArray(bytes)) + "')";
    } else if (value instanceof String text) {
      return "decode(unhex('" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'))";
    } else if (value instanceof BigDecimal decimal) {
      return quote(decimal.toPlainString());
    } else if (value instanceof Variant variant) {
      return quote(VariantJson.of(variant));
    }
    // DuckDB reads a year of five digits only without a sign.
    return quote(ValueText.of(value).replaceFirst("^\\+", ""));
  }

  private static String quote(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
