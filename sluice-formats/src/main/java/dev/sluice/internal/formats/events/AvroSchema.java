package dev.sluice.internal.formats.events;

import dev.sluice.ErrorCode;
import dev.sluice.connector.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.NameValidator;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A schema from the registry.
 *
 * @param rows what Kafka Connect had for its rows, as Confluent's converter records that
 */
record AvroSchema(Schema avro, ConnectSchema rows) {
  private static final int MOST_DEPTH = 100;

  /** A named type can be used many times over, so short text can stand for a huge schema. */
  private static final int MOST_PARTS = 200_000;

  private static final Map<String, String> LOGICAL_NAMES =
      Map.of(
          "decimal", ConnectTypes.DECIMAL,
          "date", ConnectTypes.CONNECT + "Date",
          "time-millis", ConnectTypes.CONNECT + "Time",
          "time-micros", ConnectTypes.TIME + "MicroTime",
          "timestamp-millis", ConnectTypes.CONNECT + "Timestamp",
          "timestamp-micros", ConnectTypes.TIME + "MicroTimestamp",
          "timestamp-nanos", ConnectTypes.TIME + "NanoTimestamp");

  static AvroSchema parse(String text) {
    try {
      Schema avro =
          new Schema.Parser(NameValidator.NO_VALIDATION).setValidateDefaults(false).parse(text);
      return new AvroSchema(avro, new Converter().convert("", avro, null, 0).rows());
    } catch (AvroRuntimeException | IllegalArgumentException | NullPointerException e) {
      throw unusable("is not valid Avro");
    }
  }

  /** Whether an array of it is a map whose keys are not strings. */
  static boolean isMapEntry(Schema element) {
    return element.getType() == Schema.Type.RECORD
        && element.getFields().size() == 2
        && (element.getFullName().equals("io.confluent.connect.avro.MapEntry")
            || "MapEntry".equals(element.getProp("connect.internal.type")));
  }

  private static Refusal unusable(String why) {
    return new Refusal(
        ErrorCode.UNSUPPORTED,
        "its schema %s. Only what Kafka Connect writes for tables can be ingested".formatted(why));
  }

  private static final class Converter {
    private int parts;

    ConnectSchema convert(String field, Schema written, @Nullable Object fallback, int depth) {
      if (depth > MOST_DEPTH || ++parts > MOST_PARTS) {
        throw unusable("contains itself, or is too large");
      }
      Schema schema = withoutNull(written);
      boolean isMap = schema.getType() == Schema.Type.ARRAY && isMapEntry(schema.getElementType());
      String name = schema.getProp("connect.name");
      String logical = schema.getProp("logicalType");
      return new ConnectSchema(
          field,
          isMap ? "map" : base(schema),
          name != null ? name : LOGICAL_NAMES.getOrDefault(String.valueOf(logical), ""),
          written.isNullable(),
          parameters(schema),
          fallback == null
                  || fallback == JsonProperties.NULL_VALUE
                  || fallback instanceof Map
                  || fallback instanceof List
              ? null
              : Json.text(fallback),
          parts(isMap ? schema.getElementType() : schema, depth + 1));
    }

    private List<ConnectSchema> parts(Schema schema, int depth) {
      return switch (schema.getType()) {
        case RECORD ->
            schema.getFields().stream()
                .map(field -> convert(field.name(), field.schema(), field.defaultVal(), depth))
                .toList();
        case ARRAY -> List.of(convert("", schema.getElementType(), null, depth));
        case MAP ->
            List.of(
                convert("", Schema.create(Schema.Type.STRING), null, depth),
                convert("", schema.getValueType(), null, depth));
        default -> List.of();
      };
    }
  }

  private static Schema withoutNull(Schema schema) {
    if (!schema.isUnion()) {
      return schema;
    }
    List<Schema> others = schema.getTypes().stream().filter(type -> !type.isNullable()).toList();
    if (others.size() != 1) {
      throw unusable("has a value that may be of several types");
    }
    return others.get(0);
  }

  private static String base(Schema schema) {
    return switch (schema.getType()) {
      case INT -> "int32";
      case LONG -> "int64";
      case ENUM, NULL -> "string";
      case FIXED -> "bytes";
      case RECORD -> "struct";
      default -> schema.getType().getName();
    };
  }

  private static Map<String, String> parameters(Schema schema) {
    Map<String, String> parameters = new HashMap<>();
    if (schema.getObjectProp("connect.parameters") instanceof Map<?, ?> written) {
      written.forEach((name, value) -> parameters.put(name.toString(), String.valueOf(value)));
    } else if (schema.getLogicalType() instanceof LogicalTypes.Decimal decimal) {
      parameters.put("scale", Integer.toString(decimal.getScale()));
      parameters.put("connect.decimal.precision", Integer.toString(decimal.getPrecision()));
    }
    return Map.copyOf(parameters);
  }
}
