package dev.sluice.testkit.doris;

import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/**
 * A column type.
 *
 * @param size a decimal's precision, or the bytes of a CHAR or VARCHAR
 * @param scale the fraction digits of a decimal or a DATETIME
 */
record Type(Kind kind, int size, int scale, List<Type> children, List<String> fieldNames) {
  enum Kind {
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
    CHAR,
    VARCHAR,
    STRING,
    JSON,
    VARIANT,
    ARRAY,
    MAP,
    STRUCT
  }

  private static final List<Kind> INTEGERS =
      List.of(Kind.TINYINT, Kind.SMALLINT, Kind.INT, Kind.BIGINT, Kind.LARGEINT);

  static Type of(Kind kind) {
    return of(kind, 0, 0);
  }

  static Type of(Kind kind, int size, int scale) {
    return new Type(kind, size, scale, List.of(), List.of());
  }

  boolean isInteger() {
    return INTEGERS.contains(kind);
  }

  boolean isNumber() {
    return isInteger() || kind == Kind.FLOAT || kind == Kind.DOUBLE || kind == Kind.DECIMAL;
  }

  boolean isTime() {
    return kind == Kind.DATE || kind == Kind.DATETIME;
  }

  boolean isText() {
    return kind == Kind.CHAR || kind == Kind.VARCHAR || kind == Kind.STRING;
  }

  boolean isNested() {
    return !children.isEmpty();
  }

  boolean canBeKey() {
    return isInteger()
        || isTime()
        || Set.of(Kind.BOOLEAN, Kind.DECIMAL, Kind.CHAR, Kind.VARCHAR).contains(kind);
  }

  /** Whether MODIFY COLUMN may turn this type into the other. */
  boolean canBecome(Type other) {
    if (equals(other)) {
      return true;
    } else if (other.isText()) {
      boolean roomy = other.kind == Kind.STRING || (kind != Kind.STRING && other.size >= size);
      return isText()
          ? roomy && (other.kind != Kind.CHAR || kind == Kind.CHAR)
          : isNumber() && other.kind != Kind.CHAR;
    }
    return switch (kind) {
      case TINYINT, SMALLINT, INT, BIGINT, LARGEINT ->
          INTEGERS.indexOf(other.kind) > INTEGERS.indexOf(kind) || other.kind == Kind.DOUBLE;
      case FLOAT -> other.kind == Kind.DOUBLE;
      case DECIMAL ->
          other.kind == kind && other.scale >= scale && other.size - other.scale >= size - scale;
      case DATE, DATETIME -> other.isTime();
      case CHAR, VARCHAR -> other.isNumber() || other.isTime();
      case BOOLEAN, DOUBLE, STRING, JSON, VARIANT, ARRAY, MAP, STRUCT -> false;
    };
  }

  /** The bare name that {@code _schema} gives. */
  String internalName(SchemaShape shape) {
    if (kind != Kind.DECIMAL) {
      return isTime() ? kind + "V2" : kind.name();
    } else if (size <= 18) {
      return size <= 9 ? "DECIMAL32" : "DECIMAL64";
    }
    return shape == SchemaShape.OLD ? "DECIMAL128I" : "DECIMAL128";
  }

  /** The spelling of DESC and SHOW CREATE TABLE, which leaves struct field names unquoted. */
  String spelling(SchemaShape shape) {
    boolean old = shape == SchemaShape.OLD;
    String name = kind == Kind.STRING ? "TEXT" : kind.name();
    name = old ? name : name.toLowerCase(Locale.ROOT);
    return switch (kind) {
      case DECIMAL -> name + (old ? "V3(" + size + ", " : "(" + size + ",") + scale + ")";
      case DATE -> old ? "DATEV2" : name;
      case DATETIME -> old || scale > 0 ? name + (old ? "V2(" : "(") + scale + ")" : name;
      case CHAR, VARCHAR -> name + "(" + size + ")";
      case ARRAY, MAP, STRUCT -> {
        StringJoiner out = new StringJoiner(",", name + "<", ">");
        for (int i = 0; i < children.size(); i++) {
          out.add(
              (kind == Kind.STRUCT ? fieldNames.get(i) + ":" : "")
                  + children.get(i).spelling(shape));
        }
        yield out.toString();
      }
      default -> name;
    };
  }
}
