package dev.sluice.internal.text;

import dev.sluice.cells.ValueText;
import dev.sluice.connector.Json;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.variants.PhysicalType;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantValue;

/** A variant as JSON. Leaves that JSON has no type for, such as dates, become strings. */
public final class VariantJson {
  private VariantJson() {}

  public static String of(Variant variant) {
    StringBuilder out = new StringBuilder();
    add(out, variant.value());
    return out.toString();
  }

  private static void add(StringBuilder out, VariantValue value) {
    if (value.type() == PhysicalType.OBJECT) {
      out.append('{');
      String comma = "";
      for (String name : value.asObject().fieldNames()) {
        add(out.append(comma).append(Json.text(name)).append(':'), value.asObject().get(name));
        comma = ",";
      }
      out.append('}');
    } else if (value.type() == PhysicalType.ARRAY) {
      out.append('[');
      for (int i = 0; i < value.asArray().numElements(); i++) {
        add(out.append(i == 0 ? "" : ","), value.asArray().get(i));
      }
      out.append(']');
    } else if (value.type() == PhysicalType.NULL) {
      out.append("null");
    } else {
      Object leaf = leaf(value.type(), value.asPrimitive().get());
      boolean bare =
          leaf instanceof Boolean
              || (leaf instanceof Number number && Double.isFinite(number.doubleValue()));
      out.append(bare ? ValueText.of(leaf) : Json.text(ValueText.of(leaf)));
    }
  }

  private static Object leaf(PhysicalType type, Object value) {
    return switch (type) {
      case DATE -> DateTimeUtil.dateFromDays((int) value);
      case TIME -> DateTimeUtil.timeFromMicros((long) value);
      case TIMESTAMPTZ -> DateTimeUtil.timestamptzFromMicros((long) value);
      case TIMESTAMPNTZ -> DateTimeUtil.timestampFromMicros((long) value);
      case TIMESTAMPTZ_NANOS -> DateTimeUtil.timestamptzFromNanos((long) value);
      case TIMESTAMPNTZ_NANOS -> DateTimeUtil.timestampFromNanos((long) value);
      default -> value;
    };
  }
}
