package dev.sluice.verify.internal;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import dev.sluice.internal.text.VariantJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.variants.Variant;
import org.jspecify.annotations.Nullable;

/**
 * Spells a nested value so that equal values have equal text, whatever form they came in. The order
 * of a map's entries does not count. For one thread.
 */
final class NestedText {
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(
              DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS,
              DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  private final Scalars scalars;
  private final Buffer cell = new Buffer(0);

  NestedText() {
    this(new Scalars(false));
  }

  NestedText(Scalars scalars) {
    this.scalars = scalars;
  }

  /** Empty if it is no value of the type. */
  Optional<String> of(Type type, Object value) {
    try {
      return Optional.of(spell(type, value instanceof String json ? JSON.readTree(json) : value));
    } catch (IOException | ClassCastException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private String spell(Type type, @Nullable Object given) throws IOException {
    if (type.isVariantType() && given != null) {
      return variant(given);
    }
    Object value = given instanceof JsonNode node ? unwrap(node) : given;
    if (value == null) {
      return "null";
    } else if (type.isPrimitiveType()) {
      cell.clear();
      if (!scalars.add(type, value, cell)) {
        throw new IllegalArgumentException("Not a " + type);
      }
      return Json.text(ValueText.ofCell(type, cell.array(), 0));
    } else if (value instanceof String json) {
      JsonNode parsed = JSON.readTree(json);
      if (!parsed.isContainerNode() && !parsed.isNull()) {
        throw new IllegalArgumentException("Not a " + type);
      }
      return spell(type, parsed);
    }
    List<String> parts = new ArrayList<>();
    if (type.isListType()) {
      for (Object element : (List<?>) value) {
        parts.add(spell(type.asListType().elementType(), element));
      }
      return "[" + String.join(",", parts) + "]";
    } else if (type.isMapType()) {
      for (List<?> pair : pairs(value)) {
        parts.add(
            spell(type.asMapType().keyType(), pair.get(0))
                + ":"
                + spell(type.asMapType().valueType(), pair.get(1)));
      }
      Collections.sort(parts);
    } else {
      List<NestedField> fields = type.asStructType().fields();
      List<?> values = fields(value, fields);
      for (int i = 0; i < fields.size(); i++) {
        parts.add(fields.get(i).name() + ":" + spell(fields.get(i).type(), values.get(i)));
      }
    }
    return "{" + String.join(",", parts) + "}";
  }

  private static @Nullable Object unwrap(JsonNode node) {
    if (node.isArray()) {
      List<JsonNode> elements = new ArrayList<>();
      node.forEach(elements::add);
      return elements;
    } else if (node.isObject()) {
      Map<String, JsonNode> members = new LinkedHashMap<>();
      node.properties().forEach(member -> members.put(member.getKey(), member.getValue()));
      return members;
    }
    return node.isNull() ? null : node.asText();
  }

  private static List<? extends List<?>> pairs(Object map) {
    return map instanceof Map<?, ?> entries
        ? entries.entrySet().stream()
            .map(entry -> Arrays.<Object>asList(entry.getKey(), entry.getValue()))
            .toList()
        : ((List<?>) map).stream().<List<?>>map(pair -> (List<?>) pair).toList();
  }

  /** Doris puts a struct's names in lower case. Text written before a field was added lacks it. */
  private static List<?> fields(Object struct, List<NestedField> fields) {
    if (struct instanceof Record row) {
      return IntStream.range(0, row.size()).<@Nullable Object>mapToObj(row::get).toList();
    } else if (struct instanceof List<?> values && values.size() == fields.size()) {
      return values;
    }
    Map<Object, Object> left = new HashMap<>((Map<?, ?>) struct);
    List<@Nullable Object> values = new ArrayList<>();
    for (NestedField field : fields) {
      values.add(
          left.remove(
              left.containsKey(field.name())
                  ? field.name()
                  : field.name().toLowerCase(Locale.ROOT)));
    }
    if (!left.isEmpty()) {
      throw new IllegalArgumentException("Other fields");
    }
    return values;
  }

  private String variant(Object value) throws IOException {
    return value instanceof JsonNode node
        ? json(node)
        : json(
            JSON.readTree(value instanceof Variant known ? VariantJson.of(known) : (String) value));
  }

  private static String json(JsonNode node) {
    if (node.isObject()) {
      return node.properties().stream()
          .map(member -> Json.text(member.getKey()) + ":" + json(member.getValue()))
          .sorted()
          .collect(Collectors.joining(",", "{", "}"));
    } else if (node.isArray()) {
      return StreamSupport.stream(node.spliterator(), false)
          .map(NestedText::json)
          .collect(Collectors.joining(",", "[", "]"));
    }
    return node.isBigDecimal() || node.isIntegralNumber()
        ? node.decimalValue().stripTrailingZeros().toString()
        : node.toString();
  }
}
