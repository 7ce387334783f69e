package dev.sluice.contract;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** Spells a row the same way whether it comes from Iceberg's reader or as a target's text. */
final class Spellings {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private Spellings() {}

  static String of(Record row) {
    return spell(row.struct(), row);
  }

  /** Columns that the schema lacks are left out, since a target keeps dropped ones. */
  static String of(Schema schema, Map<String, String> row) {
    assertThat(row)
        .containsKeys(
            schema.columns().stream().map(Types.NestedField::name).toArray(String[]::new));
    return spell(schema.asStruct(), row);
  }

  private static String spell(Type type, Object value) {
    if (value == null) {
      return "NULL";
    } else if (type.isPrimitiveType()) {
      return primitive(type, value.toString());
    }
    Object nested = value instanceof String text ? parse(text) : value;
    Stream<String> parts;
    if (type.isListType()) {
      parts =
          ((List<?>) nested)
              .stream().map(element -> spell(type.asListType().elementType(), element));
    } else {
      Function<String, Object> field =
          nested instanceof Record row ? row::getField : ((Map<?, ?>) nested)::get;
      parts =
          type.asStructType().fields().stream()
              .map(each -> each.name() + "=" + spell(each.type(), field.apply(each.name())));
    }
    return parts.collect(Collectors.joining(", ", "(", ")"));
  }

  private static String primitive(Type type, String text) {
    return switch (type.typeId()) {
      case BOOLEAN -> Boolean.toString(text.equals("1") || text.equals("true"));
      case FLOAT -> Float.valueOf(text).toString();
      case DOUBLE -> Double.valueOf(text).toString();
      case DECIMAL -> new BigDecimal(text).stripTrailingZeros().toPlainString();
      case TIMESTAMP ->
          LocalDateTime.parse(text.replace(' ', 'T').replaceFirst("(Z|\\+00)$", "")).toString();
      case STRING -> "'" + text + "'";
      default -> text;
    };
  }

  private static Object parse(String json) {
    try {
      return JSON.readValue(json, Object.class);
    } catch (IOException e) {
      throw new AssertionError(json, e);
    }
  }
}
