package dev.sluice.internal.json;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.Cells;
import dev.sluice.internal.row.MapKeys;
import dev.sluice.internal.row.Storage;
import dev.sluice.internal.text.Spelling;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Parsers whose text is one checked JSON value other than null, with its quotes or brackets. One
 * that returns false has added nothing.
 */
public final class JsonParsers {
  private JsonParsers() {}

  /**
   * For any type, given how to parse its primitive parts.
   *
   * @param mixed as {@link FieldComments#isMixed}, of the field that has this type
   */
  public static ValueParser of(
      Type type, boolean mixed, Function<Type, ValueParser> primitives, JsonLimits limits) {
    if (type.isStructType()) {
      List<NestedField> fields = type.asStructType().fields();
      return struct(
          fields,
          fields.stream()
              .map(field -> of(field.type(), FieldComments.isMixed(field), primitives, limits))
              .toList(),
          limits);
    } else if (type.isListType()) {
      return list(
          of(type.asListType().elementType(), mixed, primitives, limits),
          type.asListType().isElementRequired());
    } else if (type.isMapType()) {
      Types.MapType map = type.asMapType();
      return map(
          of(map.keyType(), false, primitives, limits),
          of(map.valueType(), mixed, primitives, limits),
          map.isValueRequired(),
          limits);
    } else if (mixed && type instanceof Types.StringType) {
      return JsonParsers::parseMixed;
    }
    return type.isPrimitiveType() ? primitives.apply(type) : (text, from, to, row) -> false;
  }

  /**
   * A string takes any other value as its JSON text. Other types take their usual text in quotes.
   */
  public static ValueParser primitive(Type type, @Nullable ZoneId zone) {
    if (type instanceof Types.StringType) {
      return JsonParsers::parseString;
    }
    boolean exactNumber = type instanceof Types.IntegerType || type instanceof Types.LongType;
    ValueParser bare = ValueParsers.of(type, Spelling.ANY, zone);
    ValueParser quoted = exactNumber ? ValueParsers.of(type, Spelling.PLAIN, zone) : bare;
    boolean takesBare = Storage.of(type).isNumber() || type instanceof Types.DecimalType;
    return (text, from, to, row) -> {
      if (text[from] != '"') {
        return takesBare && bare.parse(text, from, to, row);
      } else if (JsonText.hasEscapes(text, from, to)) {
        Buffer plain = JsonText.unescape(text, from, to);
        return quoted.parse(plain.array(), 0, plain.size(), row);
      }
      return to - from > 2 && quoted.parse(text, from + 1, to - 1, row);
    };
  }

  private static boolean parseString(byte[] text, int from, int to, Buffer row) {
    if (text[from] == '"') {
      JsonText.addString(text, from, to, row);
    } else {
      Cells.addBytes(row, text, from, to - from);
    }
    return true;
  }

  /** No two values get one text: a string loses its quotes only if it is then no JSON. */
  private static boolean parseMixed(byte[] text, int from, int to, Buffer row) {
    if (text[from] == '"' && JsonText.isValue(JsonText.unescape(text, from, to))) {
      Cells.addBytes(row, JsonObject.quoted(JsonText.string(text, from, to)));
      return true;
    }
    return parseString(text, from, to, row);
  }

  public static ValueParser struct(
      List<NestedField> fields, List<ValueParser> parsers, JsonLimits limits) {
    JsonColumns columns = new JsonColumns(fields, parsers, Set.of());
    JsonObject object = new JsonObject(limits);
    return nested(
        (text, from, to, cells) -> {
          if (text[from] != '{') {
            return false;
          }
          object.read(text, from);
          boolean fits = columns.bind(object) < 0;
          for (int i = 0; fits && i < fields.size(); i++) {
            fits =
                (fields.get(i).isOptional() || !object.isNull(columns.member(i)))
                    && columns.tryAdd(i, object, cells);
          }
          return fits && limits.checkRoom(cells);
        });
  }

  public static ValueParser list(ValueParser elements, boolean required) {
    return nested(
        (text, from, to, cells) ->
            text[from] == '['
                && JsonText.allElements(
                    text, from, (start, end) -> add(elements, required, text, start, end, cells)));
  }

  /** Takes an object, or an array of pairs. */
  public static ValueParser map(
      ValueParser keys, ValueParser values, boolean required, JsonLimits limits) {
    JsonObject object = new JsonObject(limits);
    return nested(
        (text, from, to, cells) -> {
          int first = cells.size();
          boolean fits = text[from] == '{';
          if (fits) {
            object.read(text, from);
            for (int i = 0; fits && i < object.size(); i++) {
              fits =
                  keys.parse(text, object.nameStart(i), object.nameEnd(i), cells)
                      && add(values, required, text, object.start(i), object.end(i), cells);
            }
          } else if (text[from] == '[') {
            fits =
                JsonText.allElements(
                    text,
                    from,
                    (start, end) ->
                        text[start] == '[' && addPair(keys, values, required, text, start, cells));
          }
          return fits && MapKeys.findRepeated(cells.array(), first, cells.size()) < 0;
        });
  }

  private static boolean addPair(
      ValueParser keys, ValueParser values, boolean required, byte[] text, int open, Buffer cells) {
    int[] count = {0};
    return JsonText.allElements(
            text,
            open,
            (from, to) ->
                count[0]++ == 0
                    ? add(keys, true, text, from, to, cells)
                    : add(values, required, text, from, to, cells))
        && count[0] == 2;
  }

  private static boolean add(
      ValueParser parser, boolean required, byte[] text, int from, int to, Buffer cells) {
    if (text[from] != 'n') {
      return parser.parse(text, from, to, cells);
    }
    Cells.addNull(cells);
    return !required;
  }

  /**
   * Makes one cell of the cells that the parts add. They are written in place, so a deep value
   * needs no buffer for each level.
   */
  private static ValueParser nested(ValueParser parts) {
    return (text, from, to, row) -> {
      int cell = Cells.open(row);
      boolean fits = parts.parse(text, from, to, row);
      if (fits) {
        Cells.close(row, cell);
      } else {
        row.resize(cell);
      }
      return fits;
    };
  }
}
