package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import dev.sluice.cells.ValueText;
import dev.sluice.internal.columns.CommonTypes;
import dev.sluice.internal.formats.Fault;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonObject;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.json.MemberNames;
import dev.sluice.internal.text.ValueParser;
import dev.sluice.internal.text.ValueParsers;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The innermost part of a value that does not fit its type, and why. */
record JsonMisfit(String value, String reason) {
  /** The path leads from the column to this value, as in {@code .items[2].price}. */
  static JsonMisfit find(ColumnParser parser, String path, byte[] text, int from, int to) {
    Type type = parser.type();
    JsonMisfit inner = null;
    if (text[from] == '[' && type.isListType()) {
      inner = inList(parser, path, text, from);
    } else if (text[from] == '{' && (type.isStructType() || type.isMapType())) {
      inner = inObject(parser, path, text, from);
    }
    return inner != null ? inner : at(path, shown(text, from, to), problem(parser, text, from, to));
  }

  private static String problem(ColumnParser parser, byte[] text, int from, int to) {
    Type type = parser.type();
    String name = CommonTypes.describe(type);
    if (parser.guessed() && parser.declared().takes(text, from, to)) {
      return "is not written as JSON writes a %s, a type that was inferred. If it is one, name the column in --schema"
          .formatted(name);
    } else if (type.isPrimitiveType()) {
      return ValueParsers.misfit(type);
    } else if (type.isMapType() && (text[from] == '{' || text[from] == '[')) {
      return "does not fit %s, whose keys must be of their type and all differ. Mend the value"
          .formatted(name);
    } else if (type.isStructType() && text[from] == '{') {
      return "lacks a field that %s requires. Add it".formatted(name);
    }
    return "does not fit %s. Mend the value".formatted(name);
  }

  private static @Nullable JsonMisfit inList(
      ColumnParser list, String path, byte[] text, int open) {
    NestedField element = list.type().asListType().fields().get(0);
    ValueParser parser = list.of(element).parser();
    List<JsonMisfit> found = new ArrayList<>();
    int[] index = {-1};
    JsonText.allElements(
        text,
        open,
        (from, to) -> {
          index[0]++;
          if (!fits(element, parser, text, from, to)) {
            found.add(ofPart(list, element, path + "[" + index[0] + "]", text, from, to));
          }
          return found.isEmpty();
        });
    return found.isEmpty() ? null : found.get(0);
  }

  private static @Nullable JsonMisfit inObject(
      ColumnParser whole, String path, byte[] text, int open) {
    List<NestedField> fields = whole.type().asNestedType().fields();
    MemberNames names = new MemberNames(fields);
    Map<Integer, ValueParser> parsers = new HashMap<>();
    JsonObject object = new JsonObject(JsonLimits.NONE);
    object.read(text, open);
    for (int member = 0; member < object.size(); member++) {
      int from = object.start(member);
      int to = object.end(member);
      String inner = path + "." + ValueText.printable(object.name(member));
      int position = whole.type().isMapType() ? 1 : names.find(object.name(member));
      if (position < 0 && !object.isNull(member)) {
        return at(
            inner,
            shown(text, from, to),
            "has no field in the struct, whose fields are: %s. Add the field with --schema-changes evolve"
                .formatted(names));
      } else if (position >= 0) {
        NestedField field = fields.get(position);
        if (!fits(
            field,
            parsers.computeIfAbsent(position, key -> whole.of(field).parser()),
            text,
            from,
            to)) {
          return ofPart(whole, field, inner, text, from, to);
        }
      }
    }
    return null;
  }

  private static boolean fits(NestedField part, ValueParser parser, byte[] text, int from, int to) {
    return text[from] == 'n' ? part.isOptional() : parser.parse(text, from, to, new Buffer(0));
  }

  private static JsonMisfit ofPart(
      ColumnParser whole, NestedField part, String path, byte[] text, int from, int to) {
    return text[from] == 'n'
        ? at(path, "null", "is NULL, but a value is required. Give it one")
        : find(whole.of(part), path, text, from, to);
  }

  private static JsonMisfit at(String path, String value, String problem) {
    return new JsonMisfit(value, path.isEmpty() ? problem : "at " + path + " " + problem);
  }

  /** A value as it is written, without the quotes of a string. */
  static String shown(byte[] text, int from, int to) {
    return JsonText.written(text, from, to, Fault.LONGEST_VALUE_SHOWN);
  }
}
