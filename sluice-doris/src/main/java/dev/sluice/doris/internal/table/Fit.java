package dev.sluice.doris.internal.table;

import java.util.List;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** How well a Doris type holds the values of an Iceberg type, best first. */
public enum Fit {
  /** Every value, but for text that is too long and years that Doris lacks. */
  WHOLE,
  /** Only some, which can be told one by one. */
  NARROW,
  NONE;

  public static Fit of(Type source, DorisType target) {
    if (target.isText() || source instanceof Types.UnknownType) {
      return WHOLE;
    }
    DorisType.Kind kind = target.kind();
    if (!source.isPrimitiveType() && target.isJson()) {
      return when(true, kind == DorisType.Kind.JSON);
    }
    return switch (source.typeId()) {
      case BOOLEAN -> when(kind == DorisType.Kind.BOOLEAN || target.bits() > 0, true);
      case INTEGER ->
          kind == DorisType.Kind.DECIMAL
              ? decimal(10, 0, target)
              : when(target.bits() > 0, target.bits() >= Integer.SIZE);
      case LONG ->
          kind == DorisType.Kind.DECIMAL
              ? decimal(19, 0, target)
              : when(target.bits() > 0, target.bits() >= Long.SIZE);
      case FLOAT -> when(kind == DorisType.Kind.FLOAT || kind == DorisType.Kind.DOUBLE, true);
      case DOUBLE -> when(kind == DorisType.Kind.DOUBLE, true);
      case DECIMAL ->
          decimal(
              ((Types.DecimalType) source).precision(),
              ((Types.DecimalType) source).scale(),
              target);
      case DATE -> when(kind == DorisType.Kind.DATE || target.isDateTime(), true);
      case TIME -> when(target.bits() >= Long.SIZE, true);
      // Where the digits are not shown, whole seconds are still certain to fit.
      case TIMESTAMP ->
          when(target.isDateTime(), target.size() >= 6 || target.size() == DorisType.UNKNOWN);
      case TIMESTAMP_NANO ->
          when(
              target.isDateTime() || target.bits() >= Long.SIZE,
              !target.isDateTime() || target.size() >= 9);
      case LIST -> nested(source, DorisType.Kind.ARRAY, target);
      case MAP -> nested(source, DorisType.Kind.MAP, target);
      case STRUCT -> nested(source, DorisType.Kind.STRUCT, target);
      case STRING, UUID, FIXED, BINARY, GEOMETRY, GEOGRAPHY, VARIANT, UNKNOWN -> NONE;
    };
  }

  private static Fit when(boolean some, boolean all) {
    if (!some) {
      return NONE;
    }
    return all ? WHOLE : NARROW;
  }

  private static Fit decimal(int precision, int scale, DorisType target) {
    return when(
        target.kind() == DorisType.Kind.DECIMAL && target.size() > 0,
        target.scale() >= scale && target.size() - target.scale() >= precision - scale);
  }

  private static Fit nested(Type source, DorisType.Kind kind, DorisType target) {
    List<NestedField> fields = source.asNestedType().fields();
    if (target.kind() != kind || target.children().size() != fields.size()) {
      return NONE;
    }
    Fit worst = WHOLE;
    for (int i = 0; i < fields.size(); i++) {
      DorisType.Child child = target.children().get(i);
      boolean misnamed =
          kind == DorisType.Kind.STRUCT && !child.name().equalsIgnoreCase(fields.get(i).name());
      // Inside a literal, JSON would be parsed with its backslashes still doubled.
      Fit fit = misnamed || child.type().isJson() ? NONE : of(fields.get(i).type(), child.type());
      worst = fit.compareTo(worst) > 0 ? fit : worst;
    }
    return worst;
  }
}
