package dev.sluice.internal.formats.json;

import dev.sluice.cells.Buffer;
import dev.sluice.internal.json.ExtendedJson;
import dev.sluice.internal.json.FieldComments;
import dev.sluice.internal.json.JsonLimits;
import dev.sluice.internal.json.JsonParsers;
import dev.sluice.internal.json.JsonText;
import dev.sluice.internal.text.ValueParser;
import java.time.ZoneId;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * How the JSON values of one column become cells.
 *
 * @param mixed as {@link FieldComments#isMixed}
 * @param guessed whether Sluice guessed the type. Nobody has then said that {@code "7"} and {@code
 *     7} are one value.
 */
record ColumnParser(
    Type type, boolean mixed, boolean guessed, @Nullable ZoneId zone, JsonLimits limits) {
  /** A new parser, for one thread. */
  ValueParser parser() {
    return JsonParsers.of(type, mixed, this::primitive, limits);
  }

  private ValueParser primitive(Type part) {
    ValueParser parser = JsonParsers.primitive(part, zone);
    Type.TypeID id = part.typeId();
    if (id == Type.TypeID.STRING && !guessed) {
      return parser;
    }
    return (text, from, to, row) -> {
      Buffer plain = text[from] == '{' ? ExtendedJson.unwrap(text, from, to) : null;
      return plain == null
          ? hasKindOf(id, text, from, to) && parser.parse(text, from, to, row)
          : hasKindOf(id, plain.array(), 0, plain.size())
              && parser.parse(plain.array(), 0, plain.size(), row);
    };
  }

  /** Whether the value is written as JSON writes the type, where it has to be. */
  private boolean hasKindOf(Type.TypeID id, byte[] text, int from, int to) {
    return !guessed
        || switch (id) {
          case STRING -> text[from] == '"';
          case BOOLEAN -> text[from] > '9';
          case INTEGER, LONG, DECIMAL -> text[from] != '"';
          case FLOAT, DOUBLE -> text[from] != '"' || JsonText.isNotFinite(text, from, to);
          default -> true;
        };
  }

  boolean takes(byte[] text, int from, int to) {
    return parser().parse(text, from, to, new Buffer(0));
  }

  /** Says what is wrong with a value that the parser refused. */
  JsonMisfit explain(byte[] text, int from, int to) {
    return JsonMisfit.find(this, "", text, from, to);
  }

  ColumnParser of(NestedField part) {
    return new ColumnParser(
        part.type(),
        type.isStructType() ? FieldComments.isMixed(part) : mixed,
        guessed,
        zone,
        limits);
  }

  ColumnParser declared() {
    return new ColumnParser(type, mixed, false, zone, limits);
  }
}
