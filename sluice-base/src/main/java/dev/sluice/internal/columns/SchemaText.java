package dev.sluice.internal.columns;

import dev.sluice.ErrorCode;
import dev.sluice.SluiceException;
import dev.sluice.cells.ValueText;
import dev.sluice.connector.ColumnNames;
import dev.sluice.internal.text.OptionText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/** Reads {@code --schema}: Iceberg's type names, and the usual SQL names for them. */
public final class SchemaText {
  private static final Pattern COLUMN =
      Pattern.compile("(?is)(" + OptionText.QUOTED_NAME + "|\\S+)\\s+(.+?)(\\s+not\\s+null)?");
  private static final Pattern NESTED = Pattern.compile("(?is)(list|array|map|struct)\\s*<(.*)>");
  private static final Pattern FIELD =
      Pattern.compile("(?s)(" + OptionText.QUOTED_NAME + "|[^\\s:]+)[\\s:]+(.+)");
  private static final int MOST_NESTED = 1000;
  private static final Pattern DECIMAL =
      Pattern.compile("(?:decimal|numeric) ?\\( ?(\\d{1,2}) ?(?:, ?(\\d{1,2}) ?)?\\)");
  private static final Pattern FIXED = Pattern.compile("fixed ?[(\\[] ?([1-9]\\d{0,5}) ?[)\\]]");
  private static final Map<String, String> SQL_NAMES =
      Map.of(
          "bigint",
          "long",
          "integer",
          "int",
          "bool",
          "boolean",
          "real",
          "float",
          "double precision",
          "double",
          "text",
          "string",
          "varchar",
          "string",
          "datetime",
          "timestamp");

  /** A column whose type the user chose. */
  public record Column(String name, Type type, boolean required) {}

  private SchemaText() {}

  public static List<Column> parse(String text) {
    List<Column> columns = new ArrayList<>();
    for (String item : OptionText.typeItems(text)) {
      Matcher column = COLUMN.matcher(item);
      if (!column.matches()) {
        throw invalid(item, "needs a name and a type, such as 'id long'");
      }
      columns.add(
          new Column(
              OptionText.unquote(column.group(1)),
              type(column.group(2), item),
              column.group(3) != null));
    }
    return columns;
  }

  /** Like {@link #parse}, and refuses nested types. */
  public static List<Column> parseFlat(String text) {
    List<Column> columns = parse(text);
    for (Column column : columns) {
      if (!column.type().isPrimitiveType()) {
        throw invalid(column.name(), "has a nested type, which only load can be told");
      }
    }
    return columns;
  }

  private static Type type(String written, String item) {
    Matcher nested = NESTED.matcher(written);
    if (!nested.matches()) {
      return primitive(written, item);
    } else if (written.chars().filter(c -> c == '<').count() > MOST_NESTED) {
      throw invalid(item, "has over " + MOST_NESTED + " nested types");
    }
    List<String> parts = OptionText.typeItems(nested.group(2));
    String kind = nested.group(1).toLowerCase(Locale.ROOT);
    if (kind.equals("struct")) {
      return struct(parts, item);
    } else if (kind.equals("map") && parts.size() == 2) {
      return Types.MapType.ofOptional(0, 0, type(parts.get(0), item), part(parts.get(1), item));
    } else if (!kind.equals("map") && parts.size() == 1) {
      return Types.ListType.ofOptional(0, part(parts.get(0), item));
    }
    throw invalid(item, "needs list<TYPE> or map<KEY, VALUE>");
  }

  private static Type struct(List<String> parts, String item) {
    Map<String, NestedField> fields = new LinkedHashMap<>();
    for (String part : parts) {
      Matcher field = FIELD.matcher(part);
      if (!field.matches()) {
        throw invalid(
            item, "needs a name and a type for each field, as in struct<a: int, b: string>");
      }
      String name = OptionText.unquote(field.group(1));
      if (fields.put(
              ColumnNames.fold(name), NestedField.optional(0, name, part(field.group(2), item)))
          != null) {
        throw invalid(item, "has the field " + ValueText.quote(name) + " twice");
      }
    }
    return Types.StructType.of(List.copyOf(fields.values()));
  }

  private static Type part(String written, String item) {
    Type type = type(written, item);
    if (type instanceof Types.UnknownType) {
      throw invalid(item, "has a part of type unknown, which only a whole column can have");
    }
    return type;
  }

  private static Type primitive(String written, String item) {
    String name = written.toLowerCase(Locale.ROOT).replaceAll("\\s+", " ");
    Matcher decimal = DECIMAL.matcher(name);
    if (decimal.matches()) {
      int precision = Integer.parseInt(decimal.group(1));
      int scale = decimal.group(2) == null ? 0 : Integer.parseInt(decimal.group(2));
      if (precision < 1 || precision > 38 || scale > precision) {
        throw invalid(item, "needs a precision from 1 to 38, and a scale no larger");
      }
      return Types.DecimalType.of(precision, scale);
    }
    Matcher fixed = FIXED.matcher(name);
    if (fixed.matches()) {
      return Types.FixedType.ofLength(Integer.parseInt(fixed.group(1)));
    }
    try {
      return Types.fromPrimitiveString(SQL_NAMES.getOrDefault(name, written));
    } catch (IllegalArgumentException e) {
      throw invalid(
          item,
          "has no known type. Use boolean, int, long, float, double, decimal(P,S), date, time,"
              + " timestamp, timestamptz, timestamp_ns, timestamptz_ns, string, uuid, fixed(N),"
              + " binary, list<T>, map<K, V> or struct<name: T>, and quote a name that holds"
              + " spaces");
    }
  }

  private static SluiceException invalid(String item, String problem) {
    return new SluiceException(
        ErrorCode.INVALID_ARGUMENT, "--schema: " + ValueText.quote(item) + " " + problem + ".");
  }
}
