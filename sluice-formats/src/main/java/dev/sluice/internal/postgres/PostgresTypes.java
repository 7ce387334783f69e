package dev.sluice.internal.postgres;

import static dev.sluice.cells.Cells.MOST_DIGITS;

import dev.sluice.internal.mysql.Tokens;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The lake's type for each of PostgreSQL's. */
public final class PostgresTypes {
  private static final int FLOAT_BITS = 24;

  private PostgresTypes() {}

  /** Of a built-in type other than numeric, by its name in the catalog or in SQL. */
  public static Type scalar(String name) {
    return switch (name) {
      case "bool", "boolean" -> Types.BooleanType.get();
      case "int2", "int4", "smallint", "int", "integer", "smallserial", "serial" ->
          Types.IntegerType.get();
      case "int8", "oid", "bigint", "bigserial" -> Types.LongType.get();
      case "float4", "real" -> Types.FloatType.get();
      case "float8", "float", "double" -> Types.DoubleType.get();
      case "uuid" -> Types.UUIDType.get();
      case "bytea" -> Types.BinaryType.get();
      case "date" -> Types.DateType.get();
      case "time" -> Types.TimeType.get();
      case "timestamp" -> Types.TimestampType.withoutZone();
      case "timestamptz" -> Types.TimestampType.withZone();
      default -> Types.StringType.get();
    };
  }

  /** The scale may be negative, or greater than the precision. */
  public static Type numeric(int precision, int scale) {
    int digits = scale < 0 ? precision - scale : Math.max(precision, scale);
    return precision < 1 || digits > MOST_DIGITS
        ? Types.StringType.get()
        : Types.DecimalType.of(digits, Math.max(scale, 0));
  }

  public static boolean isFloat(Type type) {
    return type instanceof Types.FloatType || type instanceof Types.DoubleType;
  }

  /**
   * Takes a type as SQL writes it.
   *
   * @param domains gives the type of the domain whose name has these parts, if there is one
   */
  public static Type read(Tokens tokens, Function<List<String>, @Nullable Type> domains) {
    tokens.take("pg_catalog .");
    List<String> parts = tokens.qualifiedName();
    tokens.take("PRECISION", "VARYING");
    List<Integer> numbers =
        tokens.take("(") ? tokens.parts().stream().map(PostgresTypes::number).toList() : List.of();
    tokens.take("WITHOUT TIME ZONE");
    String name = String.join(".", parts) + (tokens.take("WITH TIME ZONE") ? "tz" : "");
    Type domain = domains.apply(parts);
    Type type = domain != null ? domain : builtIn(name, numbers);
    int dimensions = tokens.take("ARRAY") && !tokens.sees("[") ? 1 : 0;
    while (tokens.take("[") && tokens.skipPast("]")) {
      dimensions++;
    }
    if (dimensions == 0) {
      return type;
    }
    // The elements of an array of boxes have semicolons between them.
    return dimensions > 1 || name.equals("box")
        ? Types.StringType.get()
        : Types.ListType.ofOptional(0, type.isListType() ? Types.StringType.get() : type);
  }

  private static Type builtIn(String name, List<Integer> numbers) {
    if (numbers.isEmpty()) {
      return scalar(name);
    } else if (name.equals("numeric") || name.equals("decimal")) {
      return numeric(numbers.get(0), numbers.size() > 1 ? numbers.get(1) : 0);
    }
    return scalar(name.equals("float") && numbers.get(0) <= FLOAT_BITS ? "real" : name);
  }

  private static int number(Tokens argument) {
    int sign = argument.take("-") ? -1 : 1;
    String digits = argument.next();
    return digits.matches("\\d{1,4}") ? sign * Integer.parseInt(digits) : 0;
  }
}
