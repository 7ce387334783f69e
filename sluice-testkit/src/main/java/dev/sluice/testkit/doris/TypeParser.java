package dev.sluice.testkit.doris;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Reads a type from SQL. */
final class TypeParser {
  private static final int MAX_DEPTH = 9;
  private static final int MAX_VARCHAR = 65_533;

  private TypeParser() {}

  static Type parse(Tokens tokens) {
    return parse(tokens, 0);
  }

  private static Type parse(Tokens tokens, int depth) {
    Type.Kind kind = kind(tokens.name().toUpperCase(Locale.ROOT));
    if (depth > MAX_DEPTH) {
      throw new DorisException("Type exceeds the maximum nesting depth of " + MAX_DEPTH);
    } else if (depth > 0 && (kind == Type.Kind.JSON || kind == Type.Kind.VARIANT)) {
      throw new DorisException("A nested type has the unsupported sub-type " + kind);
    }
    return switch (kind) {
      case DECIMAL -> decimal(tokens);
      case DATETIME -> Type.of(kind, 0, argument(tokens, 0, 0, 6));
      case CHAR -> Type.of(kind, argument(tokens, 1, 1, 255), 0);
      case VARCHAR -> Type.of(kind, argument(tokens, MAX_VARCHAR, 1, MAX_VARCHAR), 0);
      case ARRAY, MAP, STRUCT -> nested(tokens, kind, depth);
      default -> Type.of(kind);
    };
  }

  private static Type.Kind kind(String name) {
    return switch (name) {
      case "TEXT" -> Type.Kind.STRING;
      case "INTEGER" -> Type.Kind.INT;
      case "DECIMALV3" -> Type.Kind.DECIMAL;
      case "DATEV2" -> Type.Kind.DATE;
      case "DATETIMEV2" -> Type.Kind.DATETIME;
      default ->
          Arrays.stream(Type.Kind.values())
              .filter(kind -> kind.name().equals(name))
              .findFirst()
              .orElseThrow(() -> DorisException.notModelled("type " + name));
    };
  }

  private static Type decimal(Tokens tokens) {
    tokens.expect("(");
    int precision = inRange(tokens.integer(), 1, 38);
    int scale = tokens.accept(",") ? inRange(tokens.integer(), 0, precision) : 0;
    tokens.expect(")");
    return Type.of(Type.Kind.DECIMAL, precision, scale);
  }

  private static Type nested(Tokens tokens, Type.Kind kind, int depth) {
    List<Type> children = new ArrayList<>();
    List<String> names = new ArrayList<>();
    tokens.expect("<");
    do {
      if (kind == Type.Kind.STRUCT) {
        String name = tokens.name().toLowerCase(Locale.ROOT);
        if (names.contains(name)) {
          throw new DorisException("Duplicate field name " + name + " in a struct");
        }
        names.add(name);
        tokens.expect(":");
      }
      children.add(parse(tokens, depth + 1));
    } while (tokens.accept(","));
    tokens.expect(">");
    if (kind != Type.Kind.STRUCT && children.size() != (kind == Type.Kind.MAP ? 2 : 1)) {
      throw new DorisException("Wrong number of sub-types for " + kind);
    } else if (kind == Type.Kind.MAP && children.get(0).isNested()) {
      throw new DorisException("A map key cannot be a nested type");
    }
    return new Type(kind, 0, 0, List.copyOf(children), List.copyOf(names));
  }

  private static int argument(Tokens tokens, int fallback, int min, int max) {
    if (!tokens.accept("(")) {
      return fallback;
    }
    int value = inRange(tokens.integer(), min, max);
    tokens.expect(")");
    return value;
  }

  private static int inRange(int value, int min, int max) {
    if (value < min || value > max) {
      throw new DorisException(
          "A type's size must be from " + min + " to " + max + ", not " + value);
    }
    return value;
  }
}
