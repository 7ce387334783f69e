package dev.sluice.doris.internal.table;

import java.util.EnumSet;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * A column type.
 *
 * @param size a length in bytes, a precision, or a datetime's digits; {@link #UNKNOWN} if not shown
 * @param children an array's element, a map's key and value, or a struct's fields; none if not
 *     shown
 */
public record DorisType(Kind kind, int size, int scale, List<Child> children) {
  public static final int UNKNOWN = -1;
  public static final int LONGEST_VARCHAR = 65_533;

  /**
   * The families of types. They are compared by order: numbers, other scalars, JSON, nested types.
   */
  public enum Kind {
    BOOLEAN,
    TINYINT,
    SMALLINT,
    INT,
    BIGINT,
    LARGEINT,
    FLOAT,
    DOUBLE,
    DECIMAL,
    DATE,
    DATETIME,
    TIMESTAMPTZ,
    CHAR,
    VARCHAR,
    STRING,
    JSON,
    VARIANT,
    ARRAY,
    MAP,
    STRUCT,
    OTHER
  }

  /** Only a struct's have names. */
  public record Child(String name, DorisType type) {}

  public static DorisType of(Kind kind) {
    return of(kind, UNKNOWN);
  }

  static DorisType of(Kind kind, int size) {
    return new DorisType(kind, size, 0, List.of());
  }

  /** The type of a new column. */
  static DorisType holding(Type type, boolean key) {
    DorisType text = key ? of(Kind.VARCHAR, LONGEST_VARCHAR) : of(Kind.STRING);
    return switch (type.typeId()) {
      case BOOLEAN, UNKNOWN -> of(Kind.BOOLEAN);
      case INTEGER -> of(Kind.INT);
      case LONG -> of(Kind.BIGINT);
      case FLOAT -> of(Kind.FLOAT);
      case DOUBLE -> of(Kind.DOUBLE);
      case DECIMAL ->
          new DorisType(
              Kind.DECIMAL,
              ((Types.DecimalType) type).precision(),
              ((Types.DecimalType) type).scale(),
              List.of());
      case DATE -> of(Kind.DATE);
      case TIMESTAMP -> of(Kind.DATETIME, 6);
      case TIMESTAMP_NANO -> of(Kind.VARCHAR, 29);
      case TIME -> of(Kind.VARCHAR, 15);
      case UUID -> of(Kind.VARCHAR, 36);
      case STRING, FIXED, BINARY, GEOMETRY, GEOGRAPHY -> text;
      case VARIANT -> of(Kind.JSON);
      case LIST -> nested(Kind.ARRAY, type);
      case MAP -> nested(Kind.MAP, type);
      case STRUCT -> nested(Kind.STRUCT, type);
    };
  }

  private static DorisType nested(Kind kind, Type type) {
    if (type.isMapType() && !type.asMapType().keyType().isPrimitiveType()) {
      return of(Kind.STRING);
    }
    return new DorisType(
        kind,
        UNKNOWN,
        0,
        type.asNestedType().fields().stream()
            .map(
                field ->
                    new Child(
                        kind == Kind.STRUCT ? field.name() : "",
                        field.type().isVariantType()
                            ? of(Kind.STRING)
                            : holding(field.type(), false)))
            .toList());
  }

  public boolean isText() {
    return kind == Kind.CHAR || kind == Kind.VARCHAR || kind == Kind.STRING;
  }

  /** Whether a type inside it, at any depth, is such. */
  public boolean hasChild(Predicate<DorisType> such) {
    return children.stream()
        .anyMatch(child -> such.test(child.type()) || child.type().hasChild(such));
  }

  boolean isJson() {
    return kind == Kind.JSON || kind == Kind.VARIANT;
  }

  /** Whether Doris has shown all that DDL needs to state it. */
  boolean isComplete() {
    return switch (kind) {
      case DECIMAL, DATETIME, TIMESTAMPTZ, CHAR, VARCHAR -> size != UNKNOWN;
      case ARRAY, MAP, STRUCT -> !children.isEmpty();
      default -> kind != Kind.OTHER;
    };
  }

  public boolean isDateTime() {
    return kind == Kind.DATETIME || kind == Kind.TIMESTAMPTZ;
  }

  /** The bits of an integer type, or 0. */
  public int bits() {
    return switch (kind) {
      case TINYINT -> 8;
      case SMALLINT -> 16;
      case INT -> 32;
      case BIGINT -> 64;
      case LARGEINT -> 128;
      default -> 0;
    };
  }

  boolean isScalar() {
    return kind.compareTo(Kind.JSON) < 0;
  }

  boolean canBeKey() {
    return !EnumSet.of(Kind.FLOAT, Kind.DOUBLE, Kind.STRING).contains(kind) && isScalar();
  }

  /** As DDL spells it. */
  @Override
  public String toString() {
    if (!children.isEmpty()) {
      return children.stream()
          .map(child -> (kind == Kind.STRUCT ? Sql.name(child.name()) + ":" : "") + child.type())
          .collect(Collectors.joining(",", kind + "<", ">"));
    }
    return kind
        + (size == UNKNOWN ? "" : "(" + size + (kind == Kind.DECIMAL ? "," + scale : "") + ")");
  }
}
